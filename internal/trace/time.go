package trace

// Time is nanoseconds on the monotonic clock. On Linux it is the clock that the
// kernel stamps events with.
type Time int64
