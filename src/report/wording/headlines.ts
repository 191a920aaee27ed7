import type { Code } from '../../config/codes.js'

/** A headline stands alone, and holds no cluster detail. `stuck` and `waits` are completed by the state of the pods. */
type Headline = [lead: 'stuck' | 'waits' | 'unknown' | 'other', text: string, help?: string]

const labelHelp = 'correct the field, or ask which labels the nodes have'

export const headlines: Record<Code, Headline> = {
  'unmatched-selector': ['stuck', 'no node has a label that it requires', labelHelp],
  'selector-conflict': ['stuck', 'no node has all the labels that it requires', labelHelp],
  'untolerated-taint': [
    'stuck',
    'it does not tolerate the taints of the nodes that would do',
    'add a toleration, or select other nodes',
  ],
  'insufficient-resource': [
    'stuck',
    'it requests more than any node that would do has',
    "check the request's name, amount and unit, or add a node that has enough",
  ],
  'unknown-node': ['stuck', 'its nodeName names no node', 'correct or remove nodeName'],
  'host-port-taken': ['stuck', 'its host port is taken on every node that would do', 'use another host port, or none'],
  'volume-unreachable': ['stuck', 'no node that would do can use its volume', 'select nodes that can reach the volume'],
  'missing-topology-key': ['stuck', 'no node that would do has its topology key', 'correct the topologyKey'],
  'anti-affinity-blocked': [
    'stuck',
    'anti-affinity rules out every node that would do',
    'narrow the anti-affinity, or make it preferred',
  ],
  'too-many-replicas': ['stuck', 'not all of its replicas can get a node', 'lower replicas, or relax the constraint'],
  'daemonset-does-not-fit': [
    'stuck',
    'its pod cannot fit a node that it targets',
    'make the pod fit, or narrow the nodes that it targets',
  ],
  'rollout-deadlock': [
    'other',
    'would hang in this rolling update: no new pod fits beside the old ones',
    'set maxUnavailable: 1 in its rolling update',
  ],
  'next-rollout-deadlock': [
    'other',
    'would hang in its next rolling update: no new pod fits beside the old ones',
    'set maxUnavailable: 1 in its rolling update',
  ],
  'invalid-manifest': ['other', 'would be refused by the API server'],
  'pod-lost': ['other', 'would be deleted, and no controller makes it again'],
  'evicted-without-room': ['other', 'would have pods evicted with nowhere to go'],
  'pods-evicted': ['other', 'would have pods evicted'],
  'node-unavailable': ['waits', 'no node that would do is in service'],
  'no-room-now': ['waits', 'there is no room for it now'],
  'needs-new-node': ['waits', 'an autoscaler has to add one'],
  'volume-pending': ['waits', 'a claim is not ready'],
  'missing-class': ['waits', 'a class that it names does not exist yet'],
  'missing-partner': ['waits', 'the pod that it must sit beside is not there yet'],
  'not-simulated': ['other', 'is not judged: something other than the default scheduler decides'],
  'pod-refused': ['other', 'would make no pod: the API server would refuse each one'],
  'unseen-nodes': ['unknown', 'only a node that podfit cannot see could take it'],
  'unseen-toleration': ['unknown', 'it fits only if admission adds to it'],
  'unseen-capability': ['unknown', 'it needs a resource or label that no node has yet'],
  'incomplete-view': ['unknown', "podfit's view of the cluster is incomplete"],
  'unplaceable-template': ['other', 'makes no pod now, and its template could not be placed'],
  'namespace-selector': ['other', "would not run if its namespace's node selector is enforced"],
  'wrong-unit': ['other', 'asks for a few bytes of memory'],
  'misplaced-field': ['other', 'has a placement field that is misspelt or at the wrong depth'],
  'eviction-loop': [
    'other',
    'would be placed, evicted and placed again without end',
    'remove tolerationSeconds, or the toleration',
  ],
}

export const leads = { stuck: 'would stay Pending', waits: 'would wait for a node', unknown: 'may stay Pending' }
export const runningLeads = {
  stuck: 'runs, but could not be placed again',
  waits: 'runs, but would wait for a node if restarted',
  unknown: 'runs, but may not be placed again',
}
