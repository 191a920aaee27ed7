import type { PodSpec, Volume } from './objects.js'

/** An inline volume that two pods on one node cannot both mount, unless both only read. */
export interface Disk {
  id: string
  readOnly: boolean
  /** Its place in `volumes`. */
  index: number
}

// RBD also compares monitors upstream. Those are addresses, which snapshots leave out.
function identify({
  awsElasticBlockStore: ebs,
  gcePersistentDisk: gce,
  iscsi,
  rbd,
}: Volume): [string, boolean?] | undefined {
  if (ebs) return [`awsElasticBlockStore ${ebs.volumeID}`]
  if (gce) return [`gcePersistentDisk ${gce.pdName}`, gce.readOnly]
  if (iscsi) return [`iscsi ${iscsi.iqn}`, iscsi.readOnly]
  return rbd && [`rbd ${rbd.pool ?? 'rbd'}/${rbd.image}`, rbd.readOnly]
}

export function disksOf(spec: PodSpec): Disk[] {
  const disks: Disk[] = []
  spec.volumes?.forEach((volume, index) => {
    const disk = identify(volume)
    if (disk) disks.push({ id: disk[0], readOnly: disk[1] ?? false, index })
  })
  return disks
}
