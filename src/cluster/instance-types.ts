// What the name of an AWS, Azure or GCE machine type tells of its size. Every figure is an upper bound, since a figure
// that is too low would deny a pod that fits. A family that is not listed here tells nothing.

export interface InstanceType {
  /** The most cpu that a node of this type has, in millicores. Undefined if the name does not tell. */
  cpu: number | undefined
  /** The most memory that a node of this type has, in bytes. Undefined if the name does not tell. */
  memory: number | undefined
  /**
   * True if the type cannot have a GPU, a TPU or another accelerator. This does not rule out the extended resources
   * that software offers on any machine, such as `vpc.amazonaws.com/pod-eni`.
   */
  lacksDevices: boolean
}

/** Patterns of names, each with a number. The first pattern that matches gives the number. */
type Table = readonly (readonly [RegExp, number])[]
const lookUp = (table: Table, name: string): number | undefined => table.find(([pattern]) => pattern.test(name))?.[1]

function sized(cores: number | undefined, gibPerCore: number | undefined, lacksDevices: boolean): InstanceType {
  const memory = cores && gibPerCore && Math.ceil(cores * gibPerCore * 2 ** 30)
  return { cpu: cores && cores * 1000, memory, lacksDevices }
}

const awsGibPerCore: Table = [
  [/^c5n$/, 2.67],
  [/^(c[3-9]|a1)/, 2],
  [/^(m[3-9]|t[2-4]|h1)/, 4],
  [/^(r[3-8]|i[2-8]|i[ms]4|d[23]|z1)/, 8],
  [/^gr?[4-7]/, 10.67],
  [/^x[128]/, 32],
]
// These families have accelerators, or an amount of memory that does not follow the size.
const awsOtherFamilies = /^(p[3-6]|inf[12]|trn[12]|dl[12]|f[12]|vt1|hpc[6-8]|u-|u7)/

function awsCores(family: string, size: string): number | undefined {
  if (/^(nano|micro|small|medium|large)$/.test(size)) return 2
  if (size === '8xlarge' && (family === 'c4' || family === 'd2')) return 36
  // A plain `metal` gives no number, and `metal-24xl` is as large as `24xlarge`.
  const match = /^([1-9]\d*)?xlarge$|^metal-([1-9]\d*)xl$/.exec(size)
  return match ? 4 * Number(match[1] ?? match[2] ?? 1) : undefined
}

/** Reads a name such as `m6i.4xlarge`. */
function aws(name: string): InstanceType | undefined {
  const [, family = '', size = ''] =
    /^([a-z\d-]+)\.(nano|micro|small|medium|large|\d*xlarge|metal(?:-\d+xl)?)$/.exec(name) ?? []
  const gibPerCore = lookUp(awsGibPerCore, family)
  if (gibPerCore === undefined && !awsOtherFamilies.test(family)) return undefined
  return sized(awsCores(family, size), gibPerCore, gibPerCore !== undefined && !family.startsWith('g'))
}

// The keys are the family and the letters after the number. An isolated size (`i`) takes all the memory of its host.
const azureGibPerCore: Table = [
  [/^ec? .*i/, 10],
  [/^(a|dc|ec?|l) |^f .*m/, 8],
  [/^[bdf] /, 4],
  [/^fx /, 21],
]

// In the first two versions of the D family, the number in the name is a position in a list, and not a count of cores.
const azureEarlyCores: Record<number, number> = { 1: 1, 2: 2, 3: 4, 4: 8, 5: 16, 11: 2, 12: 4, 13: 8, 14: 16, 15: 20 }

/** Reads a name such as `Standard_D4s_v5`. A size such as `E16-4s` has the memory of `E16s` and fewer cores. */
function azure(name: string): InstanceType | undefined {
  const match = /^standard_([a-z]+)([1-9]\d*)(?:-\d+)?([a-z]*)(_.*)?$/.exec(name)
  const [, family = '', digits, letters = '', rest = ''] = match ?? []
  const number = Number(digits)
  const version = Number(/_v(\d+)/.exec(rest)?.[1] ?? 1)
  if (/^ds?$/.test(family) && version <= 2) return sized(azureEarlyCores[number], number > 10 ? 7 : 3.5, true)
  // The first version of the A family and the G family also number their sizes by position.
  if (!/^([abdeflm]|[de]c|fx|h[bcx]|n[cdgpv]|ncc)$/.test(family) || (family === 'a' && version === 1)) return undefined
  const gibPerCore = version <= 7 ? lookUp(azureGibPerCore, `${family} ${letters}`) : undefined
  // N has GPUs, H has InfiniBand, and the confidential families may have SGX.
  return sized(number, gibPerCore, /^([abdeflm]|fx)$/.test(family))
}

const gceGibPerCore: Table = [
  [/^highcpu-\d+(-lssd)?-metal$/, 2.67],
  [/^highcpu-\d+(-[a-z-]+)?$/, 2],
  [/^standard-\d+(-[a-z-]+)?$/, 4],
  [/^highmem-\d+(-[a-z-]+)?$/, 8],
]
const gceSharedCoreGib: Table = [
  [/^e2-micro$/, 1],
  [/^e2-small$/, 2],
  [/^e2-medium$/, 4],
]

/** Reads a name such as `n2-standard-4` or `n2-custom-6-20480`. */
function gce(name: string): InstanceType | undefined {
  const gib = lookUp(gceSharedCoreGib, name)
  if (gib !== undefined) return sized(2, gib / 2, true)
  // A custom type with no family in its name is an N1.
  const [, family = '', shape = ''] = /^([a-z\d]+)-(.+)$/.exec(name.replace(/^custom-/, 'n1-custom-')) ?? []
  const lacksDevices = /^(c[2-4][adn]?|e[24]|h3|m[1-4]|n[24][ad]?|t2[ad]|z3|z4d)$/.test(family)
  // GPUs can be attached to any N1, and its name does not show them.
  if (!lacksDevices && !/^(n1|g[24])$/.test(family)) return undefined
  const [, cores, mebibytes] = /^custom-([1-9]\d*)-([1-9]\d*)(?:-ext)?$/.exec(shape) ?? []
  if (cores) return { cpu: Number(cores) * 1000, memory: Number(mebibytes) * 2 ** 20, lacksDevices }
  const count = /^(?:standard|highcpu|(?:high|mega|ultra|hyper)mem)-([1-9]\d*)(?:-|$)/.exec(shape)?.[1]
  return count ? sized(Number(count), lookUp(gceGibPerCore, shape), lacksDevices) : undefined
}

/**
 * Undefined if the name tells nothing. A private cloud may give its own meaning to a name such as `c5.large`, so the
 * caller must know that the node is on AWS, Azure or GCE.
 */
export function instanceTypeOf(name: string): InstanceType | undefined {
  // Azure keeps a size's name in the case in which it was typed.
  const lower = name.toLowerCase()
  return aws(lower) ?? azure(lower) ?? gce(lower)
}
