import type { VolumeNote } from '../../evaluate/claims.js'
import type { Wordings } from './own-notes.js'
import { named } from './phrases.js'

export const volumeWordings: Wordings<VolumeNote> = {
  classes: ({ classes, byDefault }) =>
    classes.count === 0
      ? 'the cluster has no StorageClass'
      : `the cluster has the StorageClass${classes.count > 1 ? 'es' : ''} ${named(classes)}${byDefault && `; the default is ${byDefault}`}`,
  'no-driver': ({ className, provisioner, driver }) => ({
    note: `StorageClass ${className} needs the CSI driver ${driver}${provisioner === driver ? '' : `, which has replaced ${provisioner}`}, and no node has that driver`,
    help: `install the CSI driver ${driver}, or use another StorageClass`,
  }),
  attached: ({ claim, driver, nodes, canGrow }) => {
    const places = [...(nodes.count > 0 ? [named(nodes)] : []), ...(canGrow ? ['new nodes'] : [])]
    return `${driver} attaches the volume of claim ${claim} to one node, and the pods can go to ${places.join(', or to ')}`
  },
}
