import https from 'node:https'

/** One request to a server on loopback. A body that is not text is sent as JSON. */
export const send = (port, path, { body, headers, ...options } = {}) =>
  new Promise((resolve, reject) => {
    const payload =
      body === undefined || typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body)
    const own =
      payload === undefined ? {} : { 'content-type': 'application/json', 'content-length': Buffer.byteLength(payload) }
    const request = https.request(
      {
        host: '127.0.0.1',
        port,
        path,
        method: payload === undefined ? 'GET' : 'POST',
        headers: { ...own, ...headers },
        ...options,
      },
      (response) => {
        const certificate = response.socket.getPeerCertificate?.()
        const done = (parts) => {
          const text = Buffer.concat(parts).toString()
          resolve({
            status: response.statusCode,
            headers: response.headers,
            text,
            certificate,
            json: () => JSON.parse(text),
          })
        }
        response.toArray().then(done, reject)
      },
    )
    request.on('error', reject).end(payload)
  })
