mod downloads;
mod faults;
mod kube_clients;
mod proxies;
mod requests;
mod tls;
