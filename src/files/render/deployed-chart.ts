// What Flux's HelmRelease and Argo CD's Application have in common.
import { valueAt } from '../../kube/schema-errors.js'
import type { Document, Located } from '../documents.js'
import type { ChartSettings } from './helm.js'
import { failureAt, textAt } from './located.js'
import type { Recipe } from './recipe.js'

/** Throws `FileFailure` if a file is missing, as the controller would fail too. */
export const valuesFiles = (
  entries: readonly Located[],
  find: (path: string) => string | undefined,
  mayBeMissing: boolean,
): string[] =>
  entries.flatMap((entry) => {
    const file = find(textAt(entry) ?? '')
    if (file === undefined && !mayBeMissing) throw failureAt(entry, 'this values file is not in the repository')
    return file ?? []
  })

export function chartRecipe(document: Document, folder: string, chart: ChartSettings): Recipe {
  const { object, variables = [] } = document
  const inValues = variables.filter(({ path }) => path.includes('values') || path.includes('valuesObject'))
  const whole = inValues.filter(({ path }) => /^\$\{[^}]*\}$/.test(String(valueAt(object, path))))
  return { folder, chart: { ...chart, variables: whole.map(({ name }) => name) }, namespace: chart.namespace }
}
