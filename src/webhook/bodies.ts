// Bounds the memory that request bodies take. Parsed JSON can be twenty times as large as its text.
import type { IncomingMessage, ServerResponse } from 'node:http'

/** The API server takes objects of 3 MiB, and a review holds two. */
export const bodyLimit = 8 * 2 ** 20

/** A body of up to this size is read at once, whatever its path is. */
const smallBody = 64 * 1024

/** A body that is sent in chunks has no length, and counts as the largest. */
const sizeOf = ({ headers }: IncomingMessage): number =>
  headers['transfer-encoding'] ? bodyLimit : Number(headers['content-length'] ?? 0)

export const isLarge = (request: IncomingMessage): boolean => sizeOf(request) > smallBody

/** Reads the body and keeps only the review's uid, which the API server writes first. */
export async function skimUid(request: IncomingMessage): Promise<string | undefined> {
  let head = ''
  let size = 0
  for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    if (head.length < 1024) head += chunk.toString('latin1', 0, 1024)
    if ((size += chunk.length) > bodyLimit) return undefined
  }
  return /"request"\s*:\s*\{\s*"uid"\s*:\s*"([\w-]{1,256})"/.exec(head)?.[1]
}

/**
 * Lets large bodies in, in order, while they add up to no more than one of the largest size. The others wait unread,
 * since a refusal would block a deploy under `failurePolicy: Fail`.
 */
export function bodyQueue(): (request: IncomingMessage, response: ServerResponse, proceed: () => void) => void {
  const waiting = new Set<{ size: number; proceed: () => void }>()
  let inFlight = 0
  const letIn = (): void => {
    for (const entry of waiting) {
      if (inFlight + entry.size > bodyLimit) return
      waiting.delete(entry)
      inFlight += entry.size
      entry.proceed()
    }
  }
  return (request, response, proceed) => {
    const entry = { size: Math.min(bodyLimit, sizeOf(request)), proceed }
    waiting.add(entry)
    response.once('close', () => {
      if (!waiting.delete(entry)) inFlight -= entry.size
      letIn()
    })
    letIn()
  }
}
