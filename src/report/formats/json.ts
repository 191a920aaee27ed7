import { plainJson } from '../plain.js'
import type { Report } from '../report.js'

export const formatJson = (report: Report): string =>
  plainJson({
    ...report,
    results: report.results.map((result) => ({
      ...result,
      findings: result.findings.map((finding) => ({ ...finding, excerpt: undefined })),
    })),
  })
