// One field's value in every line of a log, as an id in a dictionary.
#include "log_access.cuh"
#include "log_dictionary.cuh"
#include "log_level.cuh"
#include "log_lines.cuh"
#include "log_pairs.cuh"
#include "log_table.cuh"

// What one run's layout says of where the field is.
struct FieldPlan {
    Column column;
    u32 is_access_log;
    // The JSON key of the level. Empty if there is none.
    Phrase level_key;
};

struct ReadField {
    Tiling tiling;
    Dictionary dictionary;
    Words words;
    const FieldPlan* plans;
    const u8* phrases;
    // By line. They start as 0, which stands for a missing value.
    u32* ids;
    Phrase name;
    // What follows the name in `key=value`.
    u32 sign;
    // The word's number, or the part of an access log, which is NONE if none has the name.
    u32 number;

    INLINE void record(const Line& line, Found value) const {
        if (value.writing == FOR_THE_HOST) tiling.leave_to_host(line.number);
        if (!value.is_there() || value.span.is_empty()) return;
        ids[line.number] = dictionary.id_of(value.writing, value.span);
    }
};

// From 1, as in awk, where 0 is the whole line.
INLINE Span word_of(Span line, u32 number) {
    Span word = number == 0 ? line : line.until(line.start);
    for (; number > 0 && word.start < line.end; --number) {
        word.start = line.from(word.end).skip([](u32 byte) { return is_one_of(byte, ' ', '\t'); });
        word.end = line.from(word.start).find(' ', '\t');
    }
    return word;
}

KERNEL void __launch_bounds__(LINE_THREADS) read_words(const ReadField args) {
    for_each_line(args.tiling, [&](const Line& line) {
        args.record(line, {PLAIN, word_of(line.text, args.number)});
    });
}

// The first that the line has of a part of an access log, a cell, a JSON member and a pair.
KERNEL void __launch_bounds__(LINE_THREADS) read_named(const ReadField args) {
    for_each_line(args.tiling, [&](const Line& line) {
        const FieldPlan& plan = args.plans[line.run];
        const u8* const name = args.phrases + args.name.start;
        Found value = {ABSENT};
        if (args.number != NONE && plan.is_access_log)
            value = part_of_entry(line.text, args.number);
        if (value.writing == ABSENT && plan.column.index != NONE) {
            value = cell_of(line.text, plan.column, args.phrases);
        }
        if (value.writing == ABSENT) value = json_member(line.text, name, args.name.len);
        if (value.writing == ABSENT)
            value = value_of_key(line.text, name, args.name.len, args.sign);
        args.record(line, value);
    });
}

// NONE if the host must tell.
INLINE u32 level_of(const ReadField& args, const Line& line) {
    const FieldPlan& plan = args.plans[line.run];
    const bool has_column = plan.column.index != NONE;
    Found value = {ABSENT}, extras = {ABSENT};
    // A request's path and agent are the client's words.
    if (!has_column && plan.is_access_log) extras = part_of_entry(line.text, EXTRAS);
    if (has_column) {
        value = cell_of(line.text, plan.column, args.phrases);
    } else if (!extras.is_there() && plan.level_key.len > 0) {
        value = json_member(line.text, args.phrases + plan.level_key.start, plan.level_key.len);
    }
    if (value.writing != PLAIN && value.writing != ABSENT) return NONE;
    const u32 level = value.is_there() ? level_of_value(value.span, args.words) : NO_LEVEL;
    if (level || has_column) return level;
    return find_level(extras.is_there() ? extras.span : line.text, args.words);
}

KERNEL void __launch_bounds__(LINE_THREADS) read_levels(const ReadField args) {
    for_each_line(args.tiling, [&](const Line& line) {
        const u32 level = level_of(args, line);
        if (level == NONE) {
            args.tiling.leave_to_host(line.number);
        } else if (level != NO_LEVEL) {
            args.ids[line.number] = args.dictionary.id_of(LEVEL_NUMBER, Spelled<1>{{level}});
        }
    });
}
