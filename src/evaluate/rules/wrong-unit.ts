import { set } from '../../kube/edits.js'
import type { Path, Quantity, ResourceRequirements } from '../../kube/objects.js'
import { toMilli } from '../../kube/quantity.js'
import { fieldOf } from '../../workload/field-paths.js'
import { finding, type Finding, type Rule } from '../finding.js'
import type { Note } from '../notes.js'

/** No program runs in under 100 kB. A large value in `m` is no mistake: kubectl prints 1.2Gi as 1288490188800m. */
function tinyAmount(memory: Quantity | undefined): Extract<Note, { type: 'bytes' }> | undefined {
  const milli = memory === undefined ? 0n : toMilli(memory)
  const digits = milli > 0n && milli < 100_000_000n ? /^([\d.]+)m?$/.exec(String(memory))?.[1] : undefined
  return digits
    ? { type: 'bytes', written: String(memory), bytes: Number(milli) / 1000, meant: `${digits}Mi` }
    : undefined
}

export const wrongUnit: Rule = ({ pod: { template } }, { budget }) => {
  const found: Finding[] = []
  const check = (resources: ResourceRequirements | undefined, ...at: Path): void => {
    budget()
    const request = tinyAmount(resources?.requests?.memory)
    const limit = tinyAmount(resources?.limits?.memory)
    const note = request ?? limit
    if (!note || found.length >= 5) return
    const edits = Object.entries({ requests: request, limits: limit }).flatMap(([side, tiny]) =>
      tiny ? set(fieldOf(template, ...at, 'resources', side, 'memory'), tiny.meant) : [],
    )
    const paths = edits.map(({ path }) => path)
    found.push(finding('wrong-unit', paths, [note], { type: 'edits', template, edits, isOwn: true }))
  }
  check(template.spec.resources)
  for (const list of ['containers', 'initContainers'] as const)
    for (const [index, { resources }] of (template.spec[list] ?? []).entries()) check(resources, list, index)
  return found
}
