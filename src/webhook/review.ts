import type { KubeObject } from '../kube/objects.js'
import type { UserInfo } from '../live/access.js'

export interface AdmissionRequest {
  uid: string
  kind?: { group?: string; version?: string; kind?: string }
  resource?: { group?: string; version?: string; resource?: string }
  subResource?: string
  name?: string
  namespace?: string
  operation: 'CREATE' | 'UPDATE' | 'DELETE' | 'CONNECT'
  userInfo?: UserInfo
  object?: KubeObject | null
  oldObject?: KubeObject | null
  dryRun?: boolean
}

export interface AdmissionReview {
  apiVersion: 'admission.k8s.io/v1'
  kind: 'AdmissionReview'
  request: AdmissionRequest
}

export interface AdmissionResponse {
  uid: string
  allowed: boolean
  status?: { code: number; reason: string; message: string }
  warnings?: string[]
  auditAnnotations?: Record<string, string>
}
