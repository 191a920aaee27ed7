apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "podfit.metadata" . | nindent 2 }}
spec:
  {{- /* minAvailable would stop a drain for good with one replica, and so would a pod that is not ready. */}}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "podfit.selector" . | nindent 6 }}
