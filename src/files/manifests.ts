import { isSnapshotHeader } from '../cluster/snapshot.js'
import { intendedKind } from '../evaluate/manifest.js'
import { isScaler } from '../evaluate/release/scalers.js'
import { kindOf, type Kind } from '../kube/kinds.js'
import { OddKey, TooLarge } from '../kube/normalize.js'
import type { KubeObject } from '../kube/objects.js'
import type { KindsConfig } from '../workload/custom-kinds.js'
import { isDelivery } from './delivery.js'
import { documentsOf, errorAt, placeOf, type Document, type FileError, type ManifestSource } from './documents.js'
import { substituted, type Variables } from './variables.js'

export interface Manifests {
  documents: Document[]
  errors: FileError[]
}

/** Objects that are applied together. Plain files that are the input's only release have no name. */
export interface ReleaseInput {
  name?: string
  documents: Document[]
}

/** Everything that goes to one cluster. */
export interface LintInput {
  releases: ReleaseInput[]
  errors: FileError[]
  notices: string[]
}

export const readKind = (object: KubeObject): Kind | undefined =>
  object.apiVersion === undefined || typeof object.apiVersion === 'string' ? kindOf(object) : undefined

const isRead = (object: KubeObject, config?: KindsConfig): boolean =>
  (intendedKind(object, config) ?? readKind(object)) !== undefined || isScaler(object)

/** A file that was found in a folder may be anything, so its errors count only if it looks like a manifest. */
export function parseManifests(source: ManifestSource, walked = false, config?: KindsConfig): Manifests {
  const errors: FileError[] = []
  if (walked && !/\b(apiVersion|kind)["']?\s*:|^\{\{/m.test(source.text)) return { documents: [], errors }
  const documents = [...documentsOf(source, (object) => isRead(object, config), errors)]
  // A snapshot kept beside the manifests is not one of them.
  if (documents[0] && isSnapshotHeader(documents[0].object)) return { documents: [], errors: [] }
  const isManifest = !walked || documents.length > 0 || /\bapiVersion["']?\s*:/.test(source.text)
  return { documents, errors: isManifest ? errors : [] }
}

/** Substitutes in the objects that podfit reads. */
export function withVariables(manifests: Manifests, variables: Variables, config?: KindsConfig): Manifests {
  const { documents, errors } = manifests
  if (!documents.some(({ mayHoldVariables }) => mayHoldVariables)) return manifests
  const failures: FileError[] = []
  const substitute = (document: Document): Document | [] => {
    if (!document.mayHoldVariables) return document
    const isNormalized = isRead(document.object, config)
    try {
      return isNormalized || isDelivery(document.object) ? substituted(document, variables, isNormalized) : document
    } catch (error) {
      if (!(error instanceof TooLarge) && !(error instanceof OddKey)) throw error
      failures.push(errorAt(placeOf(document, []), `the variables of this object cannot be replaced: ${error.message}`))
      return []
    }
  }
  return { documents: documents.flatMap(substitute), errors: [...errors, ...failures] }
}

export const joined = (parts: readonly Manifests[]): Manifests => ({
  documents: parts.flatMap(({ documents }) => documents),
  errors: parts.flatMap(({ errors }) => errors),
})
