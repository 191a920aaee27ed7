// Of a resource claim, podfit keeps only the DeviceClasses that it names.
import type { KubeObject } from '../../kube/objects.js'
import { fields, type Mask } from '../mask.js'

interface OfClass {
  deviceClassName?: string
}

/** In the API version v1beta1, a request names its class itself, and has no `exactly`. */
export interface DeviceClaimSpec {
  devices?: { requests?: (OfClass & { exactly?: OfClass; firstAvailable?: OfClass[] })[] }
}

export interface StoredDevices {
  ResourceClaim: KubeObject & { spec?: DeviceClaimSpec; status?: { allocation?: unknown } }
  ResourceClaimTemplate: KubeObject & { spec?: { spec?: DeviceClaimSpec } }
}

const ofClass = fields('deviceClassName')
const spec = { devices: { requests: { ...ofClass, exactly: ofClass, firstAvailable: ofClass } } }

export const deviceMasks = {
  ResourceClaim: { spec, status: { allocation: () => true } },
  ResourceClaimTemplate: { spec: { spec } },
} satisfies Record<keyof StoredDevices, Mask>

export const deviceClassesOf = (claim: DeviceClaimSpec | undefined): string[] =>
  (claim?.devices?.requests ?? [])
    .flatMap((request) => [request, request.exactly, ...(request.firstAvailable ?? [])])
    .flatMap((each) => each?.deviceClassName || [])
