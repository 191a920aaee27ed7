apiVersion: v2
name: podfit
description: Denies workloads that would stay Pending, with the scheduler's reasons and a fix
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.30.0-0'
keywords: [admission, webhook, scheduling]
