// Helm's output names each template by its chart's name, which is rarely its path. This finds the chart.
import { readdirSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { MultiMap } from '../../kube/multimap.js'
import type { Document } from '../documents.js'
import { typeOf } from '../paths.js'
import { isSkipped } from '../walk.js'
import { chartFileIn, chartNameOf } from './helm.js'
import { helmTrace, templateAt } from './helm-trace.js'

/** The working folder may be a home folder, so the search is kept short. */
const most = { depth: 4, folders: 2000 }

function foldersIn(folder: string): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
      .filter((entry) => entry.isDirectory() && !isSkipped(entry))
      .map(({ name }) => join(folder, name))
  } catch {
    return []
  }
}

/** The charts in the working folder and below it, without their subcharts. */
function nearbyCharts(): string[] {
  const charts: string[] = []
  let level = [resolve()]
  for (let depth = 0; depth <= most.depth && level.length <= most.folders; depth++) {
    const found = new Set(level.filter((folder) => typeOf(chartFileIn(folder))))
    charts.push(...found)
    level = depth < most.depth ? level.filter((folder) => !found.has(folder)).flatMap(foldersIn) : []
  }
  return charts
}

/** An object whose template is in exactly one chart nearby points at that chart's files. */
export function tracedToCharts(documents: readonly Document[]): Document[] {
  const charts = new MultiMap<string | undefined, string>()
  for (const folder of nearbyCharts()) charts.set(chartNameOf(folder), folder, true)
  return documents.map((document) => {
    const source = document.template?.path
    const [folder, other] = source === undefined ? [] : charts.get(source.split('/')[0])
    if (folder === undefined || other !== undefined) return document
    const template = templateAt(folder, source)
    if (template.file.endsWith('Chart.yaml')) return document
    const trace = helmTrace(folder, { files: [] }, template, document.object)
    // Where `template` is the file itself, the output formats take the lines to be those of the rendered text.
    return { ...document, trace, template: template.file === source ? undefined : document.template }
  })
}
