import { expect, test } from 'vitest'
import { list } from '../../src/live/list.ts'
import { progressLine } from '../../src/live/progress.ts'

const pods = { apiVersion: 'v1', path: '/api/v1/pods' }

/** Pages of two pods each. The log has each request, and each line for the terminal. */
function apiOf(pages, failsAt) {
  const log = []
  const json = async (url) => {
    const index = Number(new URL(url, 'https://api').searchParams.get('continue'))
    log.push(`page ${index}`)
    if (index === failsAt) throw new Error('410 expired')
    const metadata = { resourceVersion: '7', continue: index + 1 < pages ? String(index + 1) : undefined }
    return { metadata, items: [0, 1].map((each) => ({ metadata: { name: `pod-${index}-${each}` } })) }
  }
  const write = (text) => log.push(`shows "${text.replace('\r\x1b[K', '')}"`)
  return { log, api: { json, progress: progressLine({ write, columns: 80 }) } }
}

test('the next page is asked for before this one is used, and a terminal shows how far the list is', async () => {
  const { log, api } = apiOf(2)
  expect(await list(api, pods, ({ metadata }) => log.push(metadata.name))).toBe('7')
  expect(log).toEqual([
    'page 0',
    'page 1',
    'pod-0-0',
    'pod-0-1',
    'shows "read 2 pods"',
    'pod-1-0',
    'pod-1-1',
    'shows ""',
  ])
})

test('the next page is asked for as soon as the start of this one gives its token', async () => {
  let finish
  const json = (url, _, onStart) => {
    if (url.endsWith('continue=abc')) {
      finish({ metadata: { continue: 'abc' }, items: [{ metadata: { name: 'first' } }] })
      return Promise.resolve({ metadata: { resourceVersion: '7' }, items: [{ metadata: { name: 'second' } }] })
    }
    onStart('{"kind":"PodList","apiVersion":"v1","metadata":{"resourceVersion":"7","continue":"abc"},"items":[')
    return new Promise((resolve) => (finish = resolve))
  }
  const names = []
  await list({ json }, pods, ({ metadata }) => names.push(metadata.name))
  expect(names).toEqual(['first', 'second'])
})

test('a list of one page shows nothing', async () => {
  const { log, api } = apiOf(1)
  await list(api, pods, () => undefined)
  expect(log).toEqual(['page 0'])
})

test('a later page that fails ends the list, and clears the line', async () => {
  const { log, api } = apiOf(3, 1)
  await expect(list(api, pods, () => undefined)).rejects.toThrow('410 expired')
  expect(log.at(-1)).toBe('shows ""')
})
