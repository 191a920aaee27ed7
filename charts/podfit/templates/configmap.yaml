apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "podfit.metadata" . | nindent 2 }}
data:
  podfit.yaml: |
    {{- toYaml .Values.config | nindent 4 }}
