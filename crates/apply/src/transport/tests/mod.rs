mod downloads;
mod faults;
mod proxies;
mod requests;
mod tls;
