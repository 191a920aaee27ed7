/** What lists tell of themselves while they run. */
export interface Progress {
  /** `count` objects of the resource have been read, and more follow. */
  advance: (resource: string, count: number) => void
  end: (resource: string) => void
}

/** One line that names each list of more than one page, and is gone when they have all ended. */
export function progressLine(terminal: NodeJS.WriteStream): Progress {
  const counts = new Map<string, number>()
  const show = (): void => {
    const parts = [...counts].map(([resource, count]) => `${count} ${resource}`)
    // A line that wraps cannot be written over.
    terminal.write(
      `\r\x1b[K${parts.length > 0 ? `read ${parts.join(', ')}`.slice(0, (terminal.columns || 80) - 1) : ''}`,
    )
  }
  return {
    advance(resource, count) {
      counts.set(resource, count)
      show()
    },
    end(resource) {
      if (counts.delete(resource)) show()
    },
  }
}
