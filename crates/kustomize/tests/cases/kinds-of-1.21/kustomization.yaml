resources: [a.yaml]
namespace: prod
patches:
- patch: "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {schedulingGates: [{name: b}], volumes: [{name: b}]}}"
- patch: "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: a, finalizers: [b]}}"
- patch: "{apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: a}, spec: {jobTemplate: {spec: {template: {spec: {volumes: [{name: b}]}}}}}}"
