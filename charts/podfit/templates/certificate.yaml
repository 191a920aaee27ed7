{{- if eq .Values.tls.source "cert-manager" }}
{{- $name := include "podfit.name" . }}
{{- if not .Values.tls.issuerRef }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "podfit.metadata" . | nindent 2 }}
spec:
  selfSigned: {}
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "podfit.metadata" . | nindent 2 }}
spec:
  secretName: {{ include "podfit.tlsSecret" . }}
  commonName: podfit
  dnsNames: [{{ $name }}.{{ .Release.Namespace }}.svc]
  issuerRef:
    {{- .Values.tls.issuerRef | default (dict "kind" "Issuer" "name" $name) | toYaml | nindent 4 }}
{{- else if .Values.tls.issuerRef }}
{{- fail "tls.issuerRef has no effect unless tls.source is cert-manager" }}
{{- end }}
