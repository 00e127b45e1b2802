// The time of every line of a log.
//
// A time is kept with its top bit flipped, so that times compare as unsigned numbers and 0 is none.
// `read_stamps` gives each distinct minute an id, the host says when those start, `add_minutes`
// makes times of both, and `carry_times` gives a line without a stamp the time of the line above.
#include "log_dictionary.cuh"
#include "log_json.cuh"
#include "log_lines.cuh"
#include "log_stamp.cuh"
#include "slices.cuh"

constexpr u64 TIME_FLIP = 0x8000000000000000;
// A minute's nanoseconds take so many bits, below its id.
constexpr u32 WITHIN_BITS = 36;
// The host tells the last stamp before each group of so many lines.
constexpr u32 CARRY_GROUP = 512;

struct ClockPlan {
    u32 form;
    Phrase spelling;
    // Of the JSON member that holds the stamp. Empty if there is none.
    Phrase key;
    u32 has_comma_fractions;
};

struct ReadStamps {
    Tiling tiling;
    Dictionary minutes;
    Words words;
    const ClockPlan* plans;
    const u8* phrases;
    // By line, and 0 at first. An epoch is a time already, whose top bit no id reaches.
    u64* stamps;
};

KERNEL void __launch_bounds__(LINE_THREADS) read_stamps(const ReadStamps args) {
    for_each_line(args.tiling, [&](const Line& line) {
        const ClockPlan plan = args.plans[line.run];
        Found searched = {plan.form == NO_STAMPS ? ABSENT : PLAIN, line.text};
        if (plan.key.len > 0) {
            searched = raw_member(line.text, args.phrases + plan.key.start, plan.key.len);
        }
        if (searched.writing == FOR_THE_HOST) args.tiling.leave_to_host(line.number);
        StampReader reader = {searched.span, args.words, plan.has_comma_fractions != 0};
        const u8* const spelling = args.phrases + plan.spelling.start;
        if (!searched.is_there() || !find_stamp(reader, plan.form, spelling, plan.spelling.len)) {
            return;
        }
        const Stamp& stamp = reader.stamp;
        const Spelled<3> minute = {
            {line.run, stamp.year | stamp.offset << 16,
             stamp.month | stamp.day << 8 | stamp.hour << 16 | stamp.minute << 24}};
        const u64 above =
            plan.form == EPOCH ? TIME_FLIP : u64(args.minutes.id_of(MINUTE, minute)) << WITHIN_BITS;
        args.stamps[line.number] = above | stamp.nanoseconds;
    });
}

struct AddMinutes {
    Items lines;
    // By id. 0 for a minute that does not exist, and for id 0.
    const u64* starts;
    u64* times;
    // Set if some line gets no time.
    u32* has_gaps;
};

KERNEL void add_minutes(const AddMinutes args) {
    const u64 line = args.lines.own();
    if (line >= args.lines.end) return;
    const u64 stamp = args.times[line];
    if (stamp & TIME_FLIP) return;
    const u64 start = args.starts[stamp >> WITHIN_BITS];
    const u64 time = start + stamp % (u64(1) << WITHIN_BITS);
    const bool is_time = start > 0 && time >= start;
    args.times[line] = is_time ? time : 0;
    if (!is_time) *args.has_gaps = 1;
}

struct CarryTimes {
    Items lines;
    // A bit for each line that keeps its time: one with a stamp, or a file's first.
    const u32* heads;
    // For each group, the last head before it.
    const u32* heads_above;
    u64* times;
};

KERNEL void carry_times(const CarryTimes args) {
    const u64 line = args.lines.own();
    if (line >= args.lines.end) return;
    u32 index = line / 32, heads = args.heads[index] & NONE >> (31 - line % 32);
    while (heads == 0 && index % (CARRY_GROUP / 32) > 0) heads = args.heads[--index];
    const u32 head = heads ? 32 * index + 31 - __clz(heads) : args.heads_above[line / CARRY_GROUP];
    if (head != line) args.times[line] = args.times[head];
}
