import { mkdtempDisposableSync, realpathSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, relative, resolve } from 'node:path'
import { FileFailure, type Located } from '../documents.js'
import { fromWorkingFolder } from '../paths.js'
import type { Kustomization, References } from './kustomization.js'
import { field, itemsAt, textAt } from './located.js'
import { MissingProgram, missingProgram, once, RenderFailure, runProgram } from './program.js'

async function build(folder: string, leavesFolder: boolean): Promise<string> {
  // Plugins, exec and Helm are off unless a flag turns them on.
  const args = [...(leavesFolder ? ['--load-restrictor=LoadRestrictionsNone'] : []), folder]
  try {
    return await runProgram('kustomize', ['build', ...args])
  } catch (error) {
    if (!(error instanceof MissingProgram)) throw error
    return runProgram('kubectl', ['kustomize', ...args])
  }
}

/** Flux and Argo CD edit a copy of the repository. podfit writes a kustomization of its own in a temporary folder. */
async function buildElsewhere(kustomization: Kustomization): Promise<string> {
  using temporary = mkdtempDisposableSync(join(tmpdir(), 'podfit-'))
  const scratch = realpathSync(temporary.path)
  const moved = (entry: Located): string => relative(scratch, resolve(kustomization.folder, textAt(entry) ?? ''))
  // Only known keys are copied, so that no path is left that would be read from the temporary folder.
  const patches = itemsAt(kustomization, 'patches').map((each) => ({
    ...Object.fromEntries(['patch', 'target', 'options'].map((key) => [key, field(each, key).value])),
    path: textAt(each, 'path') && moved(field(each, 'path')),
  }))
  const [resources, components] = ['resources', 'components'].map((key) => itemsAt(kustomization, key).map(moved))
  const fields = { ...(kustomization.value as object), resources, components, patches }
  writeFileSync(join(scratch, 'kustomization.yaml'), JSON.stringify(fields))
  return await build(scratch, true)
}

/** Gives the YAML of `kustomize build`. Throws `FileFailure`. */
export async function kustomize(kustomization: Kustomization, references: References): Promise<string> {
  const { folder, value, place } = kustomization
  const [refusal] = references.refusals
  if (refusal) throw new FileFailure(refusal)
  const isAsItStands = JSON.stringify(value) === JSON.stringify({ resources: ['.'] })
  try {
    return await once(['kustomize', folder, value], () =>
      isAsItStands ? build(folder, references.leavesFolder) : buildElsewhere(kustomization),
    )
  } catch (error) {
    const { file } = place([])
    if (error instanceof MissingProgram)
      throw new FileFailure({ file, message: missingProgram('kustomize or kubectl', 'kustomizations') })
    if (!(error instanceof RenderFailure)) throw error
    throw new FileFailure({ file, message: `kustomize could not build ${fromWorkingFolder(folder)}: ${error.message}` })
  }
}
