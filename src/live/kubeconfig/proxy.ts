// Which proxy a server is reached through. The rules for the variables are Go's, in golang.org/x/net/http/httpproxy.
import { BlockList, isIP } from 'node:net'

type Variables = Record<string, string | undefined>

/** A URL keeps the brackets around an IPv6 address. */
export const hostOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, '')

/** `range` is a CIDR or one address. One that is malformed, or of the other IP version, never matches. */
function isInRange(host: string, range: string): boolean {
  const [, address = '', prefix] = /^([^/]+)(?:\/(\d+))?$/.exec(range) ?? []
  const [family, bits] = isIP(host) === 6 ? (['ipv6', 128] as const) : (['ipv4', 32] as const)
  if (!isIP(host) || isIP(host) !== isIP(address) || Number(prefix) > bits) return false
  const list = new BlockList()
  list.addSubnet(address, Number(prefix ?? bits), family)
  return list.check(host, family)
}

/** `example.com` matches that name and the names under it. `.example.com` and `*.example.com` match only the latter. */
function matches(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true
  const [, name = entry, onlyPort] = /^\[(.+)\]:(\d*)$/.exec(entry) ?? /^([^:]*):(\d*)$/.exec(entry) ?? []
  if (!name || (onlyPort && onlyPort !== port)) return false
  if (isIP(host)) return isInRange(host, name)
  const domain = name.replace(/^\*\./, '.')
  return domain.startsWith('.') ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`)
}

/** The error names the setting and not its value, which may hold a password. */
function parseProxy(text: string, setting: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined
  if (url?.hostname && /^(https?|socks5h?):$/.test(url.protocol)) return url
  throw new Error(`${setting} is not an http, https or socks5 URL`)
}

/** The cluster's `proxy-url` always applies. The variables never apply to loopback. */
export function proxyFor(server: URL, proxyUrl: string | undefined, variables: Variables): URL | undefined {
  if (proxyUrl) return parseProxy(proxyUrl, 'proxy-url')
  const read = (name: string): string => variables[name] || variables[name.toLowerCase()] || ''
  const [variable, defaultPort] = server.protocol === 'https:' ? ['HTTPS_PROXY', '443'] : ['HTTP_PROXY', '80']
  const proxy = read(variable)
  const host = hostOf(server)
  if (!proxy || host === 'localhost' || isInRange(host, '127.0.0.0/8') || isInRange(host, '::1')) return undefined
  const exceptions = read('NO_PROXY').toLowerCase().split(',')
  if (exceptions.some((entry) => matches(entry.trim(), host, server.port || defaultPort))) return undefined
  return parseProxy(proxy.includes('://') ? proxy : `http://${proxy}`, variable)
}
