{{- if and .Values.hostNetwork (eq (int .Values.port) 10250) }}
{{- fail "hostNetwork needs another port: the kubelet listens on 10250. Set port, for example to 10260" }}
{{- end }}
{{- $name := include "podfit.name" . }}
{{- $tlsSecret := include "podfit.tlsSecret" . }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "podfit.metadata" . | nindent 2 }}
  annotations:
    podfit.dev/ignore: podfit must be repairable while another release of podfit is down
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "podfit.selector" . | nindent 6 }}
  strategy:
    rollingUpdate:
      {{- /* On the host's network a new pod needs the port that an old one holds. */}}
      maxSurge: {{ ternary 0 1 .Values.hostNetwork }}
      maxUnavailable: {{ ternary 1 0 .Values.hostNetwork }}
  template:
    metadata:
      labels:
        {{- merge (include "podfit.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        {{- merge (dict "checksum/config" (toYaml .Values.config | sha256sum)) .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      {{- include "podfit.pod" . | nindent 6 }}
      serviceAccountName: {{ $name }}
      enableServiceLinks: false
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - maxSkew: 1
          topologyKey: {{ . }}
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "podfit.selector" $ | nindent 14 }}
        {{- end }}
      containers:
        - name: podfit
          {{- include "podfit.container" . | nindent 10 }}
          args:
            - serve
            - --config=/etc/podfit/podfit.yaml
            - --port={{ .Values.port }}
            - --namespace={{ .Release.Namespace }}
            - --webhook-configuration={{ $name }}
            - --secret={{ $name }}
            {{- if $tlsSecret }}
            - --tls-cert=/etc/podfit-tls/tls.crt
            - --tls-key=/etc/podfit-tls/tls.key
            - --tls-ca=/etc/podfit-tls/ca.crt
            {{- else }}
            - --certificate-seconds={{ int64 .Values.tls.lifetimeSeconds }}
            {{- end }}
          {{- /* Left alone, Node.js would give its heap only half of the container's limit. */}}
          env:
            - name: MEMORY_LIMIT
              valueFrom:
                resourceFieldRef: { resource: limits.memory, divisor: 1Mi }
            {{- /* Left to itself, V8 gives new objects up to 64 MiB, which is a third of the memory request. */}}
            - name: NODE_OPTIONS
              value: --max-old-space-size=$(MEMORY_LIMIT) --max-semi-space-size=8
          ports:
            - name: https
              containerPort: {{ .Values.port }}
          startupProbe:
            httpGet: { path: /healthz, port: https, scheme: HTTPS }
            periodSeconds: 1
            timeoutSeconds: 3
            failureThreshold: 120
          readinessProbe:
            httpGet: { path: /readyz, port: https, scheme: HTTPS }
            periodSeconds: 2
            timeoutSeconds: 3
          livenessProbe:
            httpGet: { path: /healthz, port: https, scheme: HTTPS }
            timeoutSeconds: 5
            failureThreshold: 6
          volumeMounts:
            - { name: config, mountPath: /etc/podfit, readOnly: true }
            {{- if $tlsSecret }}
            - { name: tls, mountPath: /etc/podfit-tls, readOnly: true }
            {{- end }}
      volumes:
        - name: config
          configMap:
            name: {{ $name }}
        {{- if $tlsSecret }}
        - name: tls
          secret:
            secretName: {{ $tlsSecret | quote }}
        {{- end }}
