{{- /*
podfit fills this in. With no data here the chart renders the same every time, and no upgrade conflicts with podfit.
Its labels never change for the same reason: podfit writes them again if it has to make the Secret anew.
*/ -}}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "podfit.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "podfit.selector" . | nindent 4 }}
    app.kubernetes.io/managed-by: {{ .Release.Service }}
type: Opaque
