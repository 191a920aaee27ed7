{{- $name := include "podfit.name" . }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "podfit.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- include "podfit.labels" . | nindent 4 }}
rules:
  {{- include "podfit.readRules" (dict
    "" "nodes namespaces limitranges resourcequotas persistentvolumes persistentvolumeclaims pods"
    "apps" "daemonsets"
    "node.k8s.io" "runtimeclasses"
    "resource.k8s.io" "deviceclasses resourceclaims resourceclaimtemplates"
    "scheduling.k8s.io" "priorityclasses"
    "storage.k8s.io" "storageclasses csidrivers csinodes csistoragecapacities volumeattachments"
  ) }}
  {{- include "podfit.poolRules" . }}
  {{- include "podfit.mutatorRules" . }}
  {{- include "podfit.eventRules" . }}
  {{- /* A custom object may take its pod template from another object, which podfit reads during that review. */}}
  {{- range .Files.Get "workload-kinds.json" | fromJsonArray }}
  {{- range .refersTo }}
  - apiGroups: [{{ .group | toJson }}]
    resources: [{{ .plural }}]
    verbs: [get]
  {{- end }}
  {{- end }}
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [cluster-autoscaler-status]
    verbs: [list, watch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [{{ $name }}]
    verbs: [list, watch, patch]
  {{- /* Before a denial, podfit checks whether an autoscaler's CRD was installed a moment ago. */}}
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "podfit.metadata" . | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ $name }}]
    verbs: [list, watch, create, patch]
{{- range $kind := list "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $name }}
  {{- if eq $kind "Role" }}
  namespace: {{ $.Release.Namespace | quote }}
  {{- end }}
  labels:
    {{- include "podfit.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ $name }}
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
