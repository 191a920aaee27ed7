import type { Path } from '../kube/objects.js'
import { tryMilli } from '../kube/quantity.js'
import { formatPath, toFieldError, type FieldError } from '../kube/schema-errors.js'
import type { Schema } from '../kube/schema.js'
import { validate } from './config.validator.js'
import { configSchema, defaultConfig, type Config } from './schema.js'

export class ConfigError extends Error {
  constructor(readonly errors: FieldError[]) {
    const line = ({ path, problem, help }: FieldError): string =>
      `${formatPath(path) || 'the configuration'} ${problem}${help ? `; ${help}` : ''}`
    super(errors.map(line).join('\n'))
  }
}

function keysAt(path: Path): string[] {
  const properties = (schema: Schema): Record<string, Schema> => schema.properties as Record<string, Schema>
  const step = (schema: Schema, part: string | number): Schema =>
    (typeof part === 'number' ? schema.items : properties(schema)[part]) as Schema
  return Object.keys(properties(path.reduce(step, configSchema)))
}

const badQuantities = ({ nodePools = [] }: Pick<Config, 'nodePools'>, ...at: Path): FieldError[] =>
  nodePools.flatMap(({ allocatable = {} }, index) =>
    Object.entries(allocatable)
      .filter(([, quantity]) => tryMilli(quantity) === undefined)
      .map(([name]) => ({
        path: [...at, 'nodePools', index, 'allocatable', name],
        problem: 'is not a quantity such as 500m or 30Gi',
      })),
  )

const fieldPath = /^[\w-]+(\.[\w-]+)*(\[\*\](\.[\w-]+)+)?$/
const listOf = (path: string): string | undefined => /^(.*)\[\*\]/.exec(path)?.[1]

const badKinds = ({ workloadKinds = [] }: Partial<Config>): FieldError[] =>
  workloadKinds.flatMap(({ group, plural, podSets }, index) => {
    const unless = (isValid: boolean, problem: string, ...at: Path): FieldError[] =>
      isValid ? [] : [{ path: ['workloadKinds', index, ...at], problem }]
    const notPath = 'is not a path such as spec.template or spec.groups[*].template'
    return [
      ...unless(/^[a-z\d-]+(\.[a-z\d-]+)+$/.test(group), 'is not a custom API group such as example.com', 'group'),
      ...unless(/^[a-z][a-z\d-]*$/.test(plural), 'is not a resource name in lower case, such as workers', 'plural'),
      ...podSets.flatMap(({ template, replicas = template }, place) => {
        const isPath = fieldPath.test(replicas)
        const isInList = [undefined, listOf(template)].includes(listOf(replicas))
        if (!fieldPath.test(template)) return unless(false, notPath, 'podSets', place, 'template')
        const problem = isPath ? 'must use [*] on the same list as template' : notPath
        return unless(isPath && isInList, problem, 'podSets', place, 'replicas')
      }),
    ]
  })

export const isVariableName = (name: string): boolean => /^[A-Za-z_]\w*$/.test(name)

const badTargets = ({ targets = [], nodePools }: Partial<Config>): FieldError[] =>
  targets.flatMap((target, index) => {
    const { name, cluster, context, vars = {} } = target
    const when = (isWrong: boolean, problem: string, ...at: Path): FieldError[] =>
      isWrong ? [{ path: ['targets', index, ...at], problem }] : []
    return [
      ...when(name === '', 'must not be empty', 'name'),
      ...when(targets.findIndex((each) => each.name === name) < index, 'is the name of an earlier target', 'name'),
      ...when(Boolean(cluster && context), 'cannot be set together with cluster', 'context'),
      ...when(!cluster && !context && !(target.nodePools ?? nodePools)?.length, 'needs cluster, context or nodePools'),
      ...Object.keys(vars).flatMap((key) => when(!isVariableName(key), 'is not a name such as POOL', 'vars', key)),
      ...badQuantities(target, 'targets', index),
    ]
  })

/** Checks a configuration and fills in its defaults. Throws `ConfigError`. */
export function toConfig(given: unknown): Config {
  const value = given ?? {}
  if (!validate(value))
    throw new ConfigError((validate.errors ?? []).map((error) => toFieldError(error, value, keysAt)))
  const errors = [...badQuantities(value), ...badKinds(value), ...badTargets(value)]
  if (errors.length > 0) throw new ConfigError(errors)
  const set = (fields: object): [string, unknown][] => Object.entries(fields).filter(([, field]) => field !== undefined)
  const rules = Object.fromEntries(
    set(value.rules ?? {}).map(([code, level]) => [code, level === false ? 'off' : level]),
  )
  return { ...defaultConfig, ...Object.fromEntries(set(value)), rules }
}
