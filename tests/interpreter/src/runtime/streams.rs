//! Streams and events. A stream is always idle, and an event is the time of its recording.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use super::graphs::{Stream, Work, submit};
use super::{Status, give};

succeed!(hipDeviceSynchronize, hipStreamSynchronize, hipStreamQuery, hipStreamDestroy);
succeed!(hipStreamWaitEvent, hipEventSynchronize, hipEventQuery);

#[unsafe(no_mangle)]
extern "C" fn hipStreamCreate(out: Option<&mut Stream>) -> Status {
    // The lowest numbers stand for HIP's default streams.
    static NEXT: AtomicUsize = AtomicUsize::new(16);
    give(out, Stream(NEXT.fetch_add(1, Ordering::Relaxed)))
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamCreateWithFlags(out: Option<&mut Stream>) -> Status {
    hipStreamCreate(out)
}

#[unsafe(no_mangle)]
extern "C" fn hipGetStreamDeviceId() -> i32 {
    0
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamAddCallback(
    stream: Stream,
    call: extern "C" fn(Stream, Status, u64),
    data: u64,
) -> Status {
    submit(stream, Ok(Work::new(move || call(stream, Status::Success, data))))
}

#[unsafe(no_mangle)]
extern "C" fn hipLaunchHostFunc(stream: Stream, call: extern "C" fn(u64), data: u64) -> Status {
    submit(stream, Ok(Work::new(move || call(data))))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventCreate(out: Option<&mut *mut Instant>) -> Status {
    give(out, Box::into_raw(Box::new(Instant::now())))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventCreateWithFlags(out: Option<&mut *mut Instant>) -> Status {
    hipEventCreate(out)
}

#[unsafe(no_mangle)]
extern "C" fn hipEventRecord(event: Option<&mut Instant>) -> Status {
    give(event, Instant::now())
}

#[unsafe(no_mangle)]
extern "C" fn hipEventElapsedTime(out: Option<&mut f32>, start: &Instant, end: &Instant) -> Status {
    give(out, end.duration_since(*start).as_secs_f32() * 1000.0)
}

#[unsafe(no_mangle)]
extern "C" fn hipEventDestroy(_: Option<Box<Instant>>) -> Status {
    Status::Success
}
