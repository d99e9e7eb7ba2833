{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {schedulingGates: [{name: a}], volumes: [{name: a}]}}
---
{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: a, finalizers: [a]}}
---
{apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: a}, spec: {jobTemplate: {spec: {template: {spec: {volumes: [{name: a}]}}}}}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: a}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: a}}
---
{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: a}}
