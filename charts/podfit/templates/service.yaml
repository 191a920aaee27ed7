apiVersion: v1
kind: Service
metadata:
  {{- include "podfit.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "podfit.selector" . | nindent 4 }}
  ports:
    - name: https
      port: 443
      targetPort: https
