{{/*
podfit reads a Pending pod and its owners again before it judges the pod. It needs no more than `create` on Events,
because the API server's refusal of a second Event with the same name is what prevents repeats.
*/}}
{{- define "podfit.eventRules" }}
  - { apiGroups: [""], resources: [pods, replicationcontrollers], verbs: [get] }
  - { apiGroups: [apps], resources: [deployments, replicasets, statefulsets, daemonsets], verbs: [get] }
  - { apiGroups: [batch], resources: [jobs, cronjobs], verbs: [get] }
  {{- range concat (.Files.Get "workload-kinds.json" | fromJsonArray) (.Values.config.workloadKinds | default list) }}
  - { apiGroups: [{{ .group | toJson }}], resources: [{{ .plural | toJson }}], verbs: [get] }
  {{- end }}
  {{- if ne (toString .Values.config.events) "false" }}
  - { apiGroups: [""], resources: [events], verbs: [create] }
  {{- end }}
{{- end }}
