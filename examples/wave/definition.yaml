# A compute node in the manner of RisingWave's: its state is in an object store, and its disk is a cache.
apiVersion: apps.kubeblocks.io/v1alpha1
kind: ComponentDefinition
metadata:
  name: risingwave-compute
spec:
  podManagementPolicy: Parallel
  services:
  - name: default
    spec:
      ports:
      - {name: compute, port: 5688}
  runtime:
    containers:
    - name: compute
      image: risingwavelabs/risingwave:v2.0.1
      command: [/risingwave/bin/risingwave, compute-node]
      env:
      - {name: RW_LISTEN_ADDR, value: "0.0.0.0:5688"}
      - {name: RW_ADVERTISE_ADDR, value: "$(KB_POD_FQDN):5688"}
      - {name: RW_META_ADDR, value: "http://$(KB_CLUSTER_NAME)-meta:5690"}
      ports:
      - {name: compute, containerPort: 5688}
      readinessProbe:
        tcpSocket: {port: compute}
      volumeMounts:
      - {name: cache, mountPath: /cache}
