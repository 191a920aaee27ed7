// The values of -o: which format goes where.
import { resolve } from 'node:path'
import { InputError } from '../files/sources.js'

export interface Destination<Format> {
  format: Format
  /** Absent for standard output. */
  file?: string
}

function parse<Format extends string>(given: string, formats: readonly Format[]): Destination<Format> {
  const [, name = '', file] = /^([^=]*)(?:=(.*))?$/s.exec(given) ?? []
  const format = formats.find((each) => each === name)
  if (!format) throw new InputError(`there is no output format ${name}; use ${formats.join(', ')}`)
  if (file === '') throw new InputError(`-o ${given} needs a file name after the =`)
  return { format, file: file === '-' ? undefined : file }
}

/** The first format goes to standard output if no other does. `inputs` are files that a report must not replace. */
export function destinationsOf<Format extends string>(
  given: readonly string[],
  formats: readonly [Format, ...Format[]],
  inputs: readonly string[],
): Destination<Format>[] {
  const all = given.map((each) => parse(each, formats))
  const [printed, second] = all.filter(({ file }) => file === undefined)
  if (printed && second)
    throw new InputError(
      `only one format can go to standard output; write the others to files, as in -o ${second.format}=FILE`,
    )
  const taken = new Set(inputs.map((file) => resolve(file)))
  for (const { format, file } of all) {
    if (file === undefined) continue
    if (taken.has(resolve(file)))
      throw new InputError(`-o ${format}=${file} would replace a file that this run also reads or writes`)
    taken.add(resolve(file))
  }
  return printed ? all : [...all, { format: formats[0] }]
}
