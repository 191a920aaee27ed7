{{/* What every webhook has. podfit writes the CA bundle and the path. Even an empty value here would make Helm 4 conflict with it. */}}
{{- define "podfit.webhook" -}}
admissionReviewVersions: [v1]
sideEffects: None
matchPolicy: Equivalent
timeoutSeconds: {{ .Values.webhook.timeoutSeconds }}
clientConfig:
  service:
    name: {{ include "podfit.name" . }}
    namespace: {{ .Release.Namespace | quote }}
    port: 443
{{- end -}}

{{- define "podfit.namespaceSelector" -}}
namespaceSelector:
  matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: {{ concat (list "kube-system" .Release.Namespace) .Values.exempt.namespaces | uniq | toJson }}
    - key: podfit.dev/mode
      operator: NotIn
      values: ["off"]
{{- end -}}

{{- define "podfit.notExempt" -}}
- name: not-an-exempt-user
  expression: {{ printf "!(request.userInfo.username in %s)" (prepend .Values.exempt.users "system:kube-controller-manager" | toJson) | quote }}
- name: not-in-an-exempt-group
  expression: {{ printf "!has(request.userInfo.groups) || !request.userInfo.groups.exists(group, group in %s)" (prepend .Values.exempt.groups "system:nodes" | toJson) | quote }}
{{- end -}}

{{/*
Nobody reads a warning that goes to a program. Autoscalers and controllers cannot be listed, but each runs as a service
account or under a name that Kubernetes or the cloud reserves. On k3s and OpenShift, system:admin is a person.
*/}}
{{- define "podfit.byAPerson" -}}
{{ include "podfit.notExempt" . }}
- name: not-a-program
  expression: "request.userInfo.username == 'system:admin' || !request.userInfo.username.matches('^(system:|eks:|aksService$)')"
{{- end -}}

{{/* The kinds whose scale subresource sets spec.replicas, by API group. */}}
{{- define "podfit.scalable" -}}
"": [replicationcontrollers]
apps: [deployments, replicasets, statefulsets]
apps.kruise.io: [clonesets, statefulsets]
apps.openshift.io: [deploymentconfigs]
argoproj.io: [rollouts]
leaderworkerset.x-k8s.io: [leaderworkersets]
{{- end -}}
