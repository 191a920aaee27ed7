import { compile } from '../kube/compile.js'
import { configSchema, type Config } from './schema.js'

export const validate = compile<Partial<Config>>(configSchema)
