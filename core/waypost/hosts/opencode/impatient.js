// OpenCode waits in silence until a used-up quota resets, which may be hours away. Waypost loads
// this only where OpenCode reads for it, so that such a run ends at once and says why.
const LONGEST_WAIT_MS = 60_000
const MOST_ATTEMPTS = 4

const givesUp = (attempt, wait) => attempt > MOST_ATTEMPTS || wait > LONGEST_WAIT_MS

export default {
  id: "waypost-impatient",
  // Version 1
  server: async () => ({
    event: async ({ event }) => {
      const status = event.type === "session.status" && event.properties.status
      const wait = status?.next - Date.now()
      if (status?.type === "retry" && givesUp(status.attempt, wait)) {
        const reset = ` (a rate limit, which resets in ${Math.ceil(wait / 60_000)} minutes)`
        console.error(`${status.message}${wait > LONGEST_WAIT_MS ? reset : ""}`)
        process.exit(1)
      }
    },
  }),
  // Version 2
  setup: async (ctx) => {
    await ctx.session.hook("retry", (event) => {
      if (givesUp(event.attempt, event.decision.delay)) event.decision = { retry: false }
    })
  },
}
