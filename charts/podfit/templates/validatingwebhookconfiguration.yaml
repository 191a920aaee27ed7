apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ include "podfit.name" . }}
  labels:
    {{- include "podfit.labels" . | nindent 4 }}
  annotations:
    {{- /* Otherwise AKS adds to the namespace selector, which Argo CD shows as drift and Helm 4 as a conflict. */}}
    admissions.enforcer/disabled: "true"
webhooks:
  - name: validate.podfit.dev
    {{- include "podfit.webhook" . | nindent 4 }}
    failurePolicy: {{ .Values.webhook.failurePolicy }}
    {{- include "podfit.namespaceSelector" . | nindent 4 }}
    rules:
      - { apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE], scope: Namespaced }
      - { apiGroups: [""], apiVersions: [v1], resources: [replicationcontrollers], operations: [CREATE, UPDATE], scope: Namespaced }
      - { apiGroups: [apps], apiVersions: [v1], resources: [deployments, replicasets, statefulsets, daemonsets], operations: [CREATE, UPDATE], scope: Namespaced }
      - { apiGroups: [batch], apiVersions: [v1], resources: [jobs, cronjobs], operations: [CREATE, UPDATE], scope: Namespaced }
      {{- /* `npm run schemas` writes this file. A rule for a kind that the cluster does not serve matches nothing. */}}
      {{- range concat (.Files.Get "workload-kinds.json" | fromJsonArray) (.Values.config.workloadKinds | default list) }}
      - { apiGroups: [{{ .group | toJson }}], apiVersions: {{ .versions | default (list "*") | toJson }}, resources: [{{ .plural | toJson }}], operations: [CREATE, UPDATE], scope: Namespaced }
      {{- end }}
    matchConditions:
      - name: not-owned-by-a-controller
        expression: "!has(object.metadata.ownerReferences) || !object.metadata.ownerReferences.exists(owner, has(owner.controller) && owner.controller)"
      - name: not-being-deleted
        expression: "!has(object.metadata.deletionTimestamp)"
      {{- /* The API server moves the generation only when the spec changes, or a Deployment's annotations do. */}}
      - name: may-make-pods
        expression: "oldObject == null || !has(object.metadata.generation) || !has(oldObject.metadata.generation) || object.metadata.generation != oldObject.metadata.generation"
      {{- include "podfit.notExempt" . | nindent 6 }}
      - name: not-a-built-in-controller
        expression: "!request.userInfo.username.matches('^system:serviceaccount:kube-system:((deployment|replicaset|replication|statefulset|daemon-set|job|cronjob)-controller|generic-garbage-collector)$')"
      {{- if eq .Values.webhook.failurePolicy "Fail" }}
      {{- /*
      Two releases that are both down would refuse each other's repair. So the API server does not call podfit for a
      workload that has podfit's label and the ignore annotation, which podfit would allow anyway. As in podfit, the
      object's own annotation comes before its template's.
      */}}
      - name: not-an-ignored-podfit
        expression: >-
          !(has(object.metadata.labels) && 'app.kubernetes.io/name' in object.metadata.labels
          && object.metadata.labels['app.kubernetes.io/name'] == 'podfit'
          && (has(object.metadata.annotations) && 'podfit.dev/ignore' in object.metadata.annotations
          ? !(object.metadata.annotations['podfit.dev/ignore'] in ['', 'false'])
          : request.kind.kind == 'Deployment' && has(object.spec.template.metadata.annotations)
          && 'podfit.dev/ignore' in object.spec.template.metadata.annotations
          && !(object.spec.template.metadata.annotations['podfit.dev/ignore'] in ['', 'false'])))
      {{- end }}
  {{- /* The other webhooks only warn, so they fail open whatever webhook.failurePolicy is. */}}
  - name: scale.podfit.dev
    {{- include "podfit.webhook" . | nindent 4 }}
    failurePolicy: Ignore
    {{- include "podfit.namespaceSelector" . | nindent 4 }}
    rules:
      {{- range $group, $resources := include "podfit.scalable" . | fromYaml }}
      {{- range $resources }}
      - { apiGroups: [{{ $group | toJson }}], apiVersions: ["*"], resources: [{{ . }}/scale], operations: [UPDATE], scope: Namespaced }
      {{- end }}
      {{- end }}
    matchConditions:
      - name: adds-replicas
        expression: "has(object.spec.replicas) && (!has(oldObject.spec.replicas) || object.spec.replicas > oldObject.spec.replicas)"
      {{- include "podfit.byAPerson" . | nindent 6 }}
  {{- if .Values.nodeWarnings }}
  - name: nodes.podfit.dev
    {{- include "podfit.webhook" . | nindent 4 }}
    failurePolicy: Ignore
    rules:
      - { apiGroups: [""], apiVersions: [v1], resources: [nodes], operations: [UPDATE], scope: Cluster }
    matchConditions:
      - name: changes-placement
        expression: >-
          object.metadata.?labels != oldObject.metadata.?labels || object.spec.?taints != oldObject.spec.?taints
          || (has(object.spec.unschedulable) && !has(oldObject.spec.unschedulable))
      {{- include "podfit.byAPerson" . | nindent 6 }}
  {{- end }}
