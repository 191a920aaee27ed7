import type { Config } from '../config/schema.js'
import type { Evaluation } from '../evaluate/evaluation.js'
import type { Loaded } from '../files/cluster-files.js'
import { readConfig } from '../files/config-file.js'
import { resultOf } from '../lint.js'
import { noticesOn } from '../report/notices.js'
import type { CommandOutput } from '../report/report.js'
import { checkSource, settingsOf, type ReportValues } from './options.js'
import { printer } from './output.js'
import { readFromFiles } from './why/files.js'
import { evaluateSubject, podNotices, storedOf } from './why/judge.js'
import { questionOf, type Question, type Subject } from './why/subject.js'

function outputOf(subject: Subject, evaluations: Evaluation[], loaded: Loaded, values: ReportValues): CommandOutput {
  const results = evaluations.map((each) => resultOf(each, settingsOf(values)))
  return { results, errors: [], notices: [...podNotices(subject), ...noticesOn(loaded, results)] }
}

async function whyLive(question: Question, config: Config, values: ReportValues): Promise<CommandOutput> {
  const [{ Api }, { readSubject }, { evaluateLive, mayListNodes }, { reportEvents }] = await Promise.all([
    import('../live/api.js'),
    import('./why/read-subject.js'),
    import('./why/live.js'),
    import('./why/events.js'),
  ])
  const api = await Api.connect(values)
  const namespace = values.namespace ?? api.namespace ?? 'default'
  const [subject, seesNodes] = await Promise.all([readSubject(api, question, namespace), mayListNodes(api)])
  if (!seesNodes) return reportEvents(api, subject, config, values.strict)
  const needsPods = values['show-nodes'] === true || values.verbose === true
  const { cluster, evaluations } = await evaluateLive(api, subject, config, needsPods)
  return outputOf(subject, evaluations, { cluster }, values)
}

export async function run(values: ReportValues, operands: string[]): Promise<number> {
  if (values.cluster) checkSource(values)
  const print = printer(values)
  const question = questionOf(operands)
  const config = await readConfig(values.config)
  if (!values.cluster) return print(await whyLive(question, config, values))
  const { loaded, subject } = await readFromFiles(question, values.cluster, values.namespace ?? 'default', config)
  const evaluations = evaluateSubject(subject, storedOf(subject, config), loaded.cluster)
  return print(outputOf(subject, evaluations, loaded, values))
}
