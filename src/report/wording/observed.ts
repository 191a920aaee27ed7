import type { ObservedNote } from '../../evaluate/observed/notes.js'
import type { Wordings } from './own-notes.js'
import { named, plural, shellWord } from './phrases.js'

export const observedWordings: Wordings<ObservedNote> = {
  'pending-pods': ({ pods, mayDiffer }) => ({
    note:
      pods.count === 1
        ? `its pod ${named(pods)} is Pending, and was judged as it is`
        : `its pods ${named(pods)} are Pending, and the first was judged as it is`,
    help: mayDiffer
      ? 'compare the pod with its template: admission changed it, or it is from an earlier template and must be deleted'
      : undefined,
  }),
  'scheduler-says': ({ message }) =>
    message === undefined
      ? 'the scheduler has given no reason, so the pod is new or no scheduler has looked at it'
      : `the scheduler says: ${message}`,
  'unbound-claim': ({ claim, className }) => ({
    note: `claim ${claim} has no volume yet, and the pod gets its node only once it has one`,
    help: `check that the provisioner of StorageClass ${className} is running; the claim's Events say what it waits for`,
  }),
  'missing-pods': ({ controller, made, wanted, waitsForReady }) =>
    `${controller} has ${made} of ${plural(wanted, 'pod')}${waitsForReady ? ', and creates the next only when those are ready' : ''}`,
  'controller-says': ({ controller, message }) => ({
    note: `the controller of ${controller} says: ${message}`,
    help: message.endsWith('[...]')
      ? 'the rest of the message could hold a secret and is left out; kubectl events --types=Warning shows it'
      : undefined,
  }),
  stalled: ({ pastDeadline, unready }) =>
    (pastDeadline
      ? 'it is past its progressDeadlineSeconds'
      : 'it updates no more pods until those that exist are ready') +
    (unready.count > 0 ? `; not ready: ${named(unready)}` : ''),
  'no-reason': ({ kind, name, namespace }) => ({
    help: `for a reason, see: kubectl describe ${shellWord(`${kind.toLowerCase()}/${name}`)} --namespace ${shellWord(namespace)}`,
  }),
}
