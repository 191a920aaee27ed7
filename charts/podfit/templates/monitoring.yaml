{{- if .Values.serviceMonitor.enabled }}
{{- $name := include "podfit.name" . }}
{{- $labels := merge (include "podfit.labels" . | fromYaml) .Values.serviceMonitor.labels }}
{{- $own := printf "job=%q, namespace=%q" $name .Release.Namespace }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- toYaml $labels | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "podfit.selector" . | nindent 6 }}
  endpoints:
    - port: https
      scheme: https
      {{- /* The scrape sends no credentials, and must go on working when the certificate is what is wrong. */}}
      tlsConfig:
        insecureSkipVerify: true
{{- if .Values.serviceMonitor.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- toYaml $labels | nindent 4 }}
spec:
  groups:
    - name: podfit
      rules:
        - alert: PodfitCacheStale
          expr: max by (kind) (podfit_cache_stale{ {{- $own -}} }) > 0
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: podfit cannot watch {{ "{{ $labels.kind }}" }}, so it may miss workloads that would stay Pending.
        - alert: PodfitCertificateExpiring
          expr: min(podfit_certificate_expiry_timestamp_seconds{ {{- $own -}} }) - time() < {{ min 604800 (div .Values.tls.lifetimeSeconds 6) }}
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: podfit's certificate was not renewed, and expires soon.
        - alert: PodfitWorkloadsStuck
          {{- /* Each replica counts every workload. */}}
          expr: max by (code) (podfit_stuck_workloads{ {{- $own -}} }) > 0
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: '{{ "{{ $value }}" }} workloads have pods that will stay Pending ({{ "{{ $labels.code }}" }}).'
            description: Run podfit audit --live, or kubectl get events -A --field-selector reason=StaysPending.
        - alert: PodfitFailingOpen
          expr: >-
            sum(rate(apiserver_admission_webhook_fail_open_count{name="validate.podfit.dev"}[5m])) > 0
            or sum(rate(podfit_unjudged_total{ {{- $own }}, reason=~"failed|over-budget|wrong-path"}[5m])) > 0
            or absent(up{ {{- $own -}} } == 1)
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: Workloads are being admitted without a verdict from podfit.
{{- end }}
{{- end }}
