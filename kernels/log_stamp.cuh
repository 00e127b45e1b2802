// Finding the first stamp in a line, and what it spells. Calendars and zones are left to the host.
#pragma once
#include "log_words.cuh"

constexpr u64 SECOND = 1000000000;
constexpr u32 FIRST_YEAR = 1900;
constexpr u32 END_YEAR = 2200;
constexpr u64 FIRST_EPOCH_SECOND = 1000000000;
constexpr u64 END_EPOCH_SECOND = 4102444800;
// An offset is so much more than its minutes east of UTC, and 0 if the stamp has none.
constexpr u32 UTC_OFFSET = 1024;

// The forms.
constexpr u32 NO_STAMPS = 0;
constexpr u32 SPELLED = 1;
constexpr u32 EPOCH = 2;
constexpr u32 CLOCK_ALONE = 3;

// The meanings of the words in ZONES.
constexpr u32 BEFORE_NOON = 1;
constexpr u32 AFTER_NOON = 2;
constexpr u32 UNIVERSAL = 3;
constexpr u32 LOCAL = 4;

// What is left out is 0.
struct Stamp {
    u32 year, month, day, hour, minute, offset;
    // Into the minute, or since 1970 for an epoch.
    u64 nanoseconds;
    bool has_seconds;
};

// Each step takes what it reads from `rest`, and returns false if that is not there.
struct StampReader {
    Span rest;
    Words words;
    bool has_comma_fractions;
    Stamp stamp;

    INLINE u32 peek(u32 ahead = 0) const { return rest.at(rest.start + ahead); }

    INLINE bool take(u32 byte) {
        const bool is_next = peek() == byte;
        rest.start += is_next;
        return is_next;
    }

    // At least `least` digits, and as many as there are up to `most`, from `low` up to `high`.
    template <typename T>
    INLINE bool number(T& value, u32 least, u32 most, u64 low, u64 high) {
        u32 len = 0;
        for (value = 0; len < most && is_digit(peek()); ++len) {
            value = 10 * value + (staged(rest.start++) - '0');
        }
        return len >= least && low <= value && value < high;
    }

    // In nanoseconds.
    INLINE u32 fraction() {
        const u32 sign = peek();
        if (!is_one_of(sign, '.', ':') && !(sign == ',' && has_comma_fractions)) return 0;
        const u32 end = rest.from(rest.start + 1).skip_digits(), len = end - rest.start - 1;
        if (len == 0 || (sign == ':' && len > 3)) return 0;
        u32 value;
        ++rest.start;
        number(value, 1, 9, 0, SECOND);
        rest.start = end;
        // After a colon it is a count of milliseconds, which need not be padded.
        for (u32 digits = sign == ':' ? 3 : len; digits < 9; ++digits) value *= 10;
        return value;
    }

    // Takes a word of ZONES that means from `low` to `high`, with or without a space before it.
    INLINE u32 zone_word(u32 low, u32 high) {
        Span word = rest.from(rest.start + (peek() == ' '));
        if (!is_letter(word.first())) return 0;
        word.end = word.skip([](u32 byte) { return is_letter_or_digit(byte); });
        const u32 meaning = words.meaning(ZONES, word);
        if (meaning < low || meaning > high) return 0;
        rest.start = word.end;
        return meaning;
    }

    // After a space it must look like nothing else, since a message can start with a number.
    // If it `follows_name`, as in `GMT+2`, one digit is enough.
    INLINE bool offset(bool follows_name) {
        const bool is_apart = take(' '), is_east = take('+');
        u32 hours, minutes = 0;
        if (!(is_east || take('-')) || !number(hours, follows_name ? 1 : 2, 2, 0, 15)) return false;
        const bool has_minutes = take(':') || is_digit(peek());
        if (has_minutes && !number(minutes, 2, 2, 0, 60)) return false;
        const bool is_plausible = !is_apart || (has_minutes && minutes % 15 == 0);
        if (!is_plausible || is_letter_or_digit(peek())) return false;
        minutes += 60 * hours;
        stamp.offset = is_east ? UTC_OFFSET + minutes : UTC_OFFSET - minutes;
        return true;
    }

    // Takes AM or PM, also as `p.m.` or after a narrow space (U+202F). 0 if there is neither.
    INLINE u32 half_of_day() {
        const Span before = rest;
        if (peek() == 0xE2 && peek(1) == 0x80 && peek(2) == 0xAF) rest.start += 3;
        if (const u32 half = zone_word(BEFORE_NOON, AFTER_NOON)) return half;
        take(' ');
        const bool is_after_noon = take('p');
        if ((is_after_noon || take('a')) && take('.') && take('m') && take('.') &&
            !is_letter_or_digit(peek())) {
            return is_after_noon ? AFTER_NOON : BEFORE_NOON;
        }
        rest = before;
        return 0;
    }

    INLINE void suffixes() {
        if (take('Z')) {
            stamp.offset = UTC_OFFSET;
            return;
        }
        if (const u32 half = stamp.hour - 1 < 12 ? half_of_day() : 0) {
            stamp.hour = stamp.hour % 12 + (half == AFTER_NOON ? 12 : 0);
        }
        const bool is_named = zone_word(UNIVERSAL, UNIVERSAL);
        if (is_named) stamp.offset = UTC_OFFSET;
        zone_word(LOCAL, LOCAL);
        const Span before = rest;
        if (!offset(is_named)) rest = before;
    }

    // `%T` if `is_whole`, or else `%S`.
    INLINE bool clock(bool is_whole) {
        if (is_whole &&
            !(number(stamp.hour, 1, 2, 0, 24) && take(':') && number(stamp.minute, 1, 2, 0, 60))) {
            return false;
        }
        stamp.has_seconds = !is_whole || (is_digit(peek(1)) && take(':'));
        if (stamp.has_seconds) {
            u32 seconds;
            if (!number(seconds, is_whole ? 1 : 2, 2, 0, 61)) return false;
            // A leap second counts as the one before it.
            stamp.nanoseconds = min(seconds, 59u) * SECOND + fraction();
        }
        suffixes();
        return true;
    }

    INLINE bool month_name() {
        const Span word = rest.until(rest.skip([](u32 byte) { return is_letter(byte); }));
        rest.start = word.end;
        stamp.month = words.meaning(MONTH_STARTS, word);
        return stamp.month > 0;
    }

    INLINE bool field(u32 letter, u32 least) {
        switch (letter) {
            case 'Y':
                return number(stamp.year, 4, 4, FIRST_YEAR, END_YEAR);
            case 'y':
                if (!number(stamp.year, 2, 2, 0, 100)) return false;
                stamp.year += stamp.year < 69 ? 2000 : 1900;
                return true;
            case 'm':
                return number(stamp.month, least, 2, 1, 13);
            case 'b':
                return month_name();
            case 'd':
                return number(stamp.day, least, 2, 1, 32);
            case 'H':
                return number(stamp.hour, 2, 2, 0, 24);
            case 'M':
                return number(stamp.minute, 2, 2, 0, 60);
            case 'S':
            case 'T':
                return clock(letter == 'T');
            default:
                return take('I') || take('W') || take('E') || take('F');
        }
    }

    INLINE bool gap() {
        const u32 start = rest.start;
        rest.start = rest.skip([](u32 byte) { return byte == ' '; });
        return rest.start > start || take('T') || take('\t') || take(',');
    }

    INLINE bool spelled(const u8* spelling, u32 len) {
        bool follows_field = false;
        for (u32 index = 0; index < len;) {
            const u32 byte = __ldg(spelling + index++);
            if (byte == '%') {
                const u32 letter = __ldg(spelling + index++);
                // With nothing between them, only their widths tell numbers apart.
                const bool is_packed =
                    follows_field || (index < len && __ldg(spelling + index) == '%');
                if (!field(letter, is_packed ? 2 : 1)) return false;
            } else if (!(byte == ' ' ? gap() : take(byte))) {
                return false;
            }
            follows_field = byte == '%';
        }
        return !is_digit(peek());
    }

    INLINE bool epoch() {
        const u32 len = rest.skip_digits() - rest.start;
        u64 seconds, finer, unit = SECOND;
        if (!is_one_of(len, 10, 13, 16, 19)) return false;
        if (!number(seconds, 10, 10, FIRST_EPOCH_SECOND, END_EPOCH_SECOND)) return false;
        number(finer, 0, 9, 0, SECOND);
        for (u32 digits = 10; digits < len; digits += 3) unit /= 1000;
        const u64 finest = peek() == '.' ? fraction() : 0;
        stamp.nanoseconds = seconds * SECOND + finer * unit + finest * unit / SECOND;
        return !is_letter(peek());
    }
};

// The first word from `place` on that could start a stamp, or `line.end`. For a stamp that starts
// with a number and a sign, `sign` is that, and else 0. Moves `place` to where the next may be.
INLINE u32 next_candidate(Span line, u32& place, bool starts_with_letter, u32 sign) {
    for (; place < line.end; ++place) {
        u32 start = place;
        if (sign) {
            place = line.from(place).find(sign);
            if (place == line.end) break;
            start = Span{max(line.start + 4, place) - 4, place}.skip_back(
                [](u32 byte) { return is_digit(byte); });
        }
        const bool may_start =
            starts_with_letter ? is_letter(staged(start)) : is_digit(staged(start));
        if (may_start && !is_letter_or_digit(line.at(start - 1))) {
            ++place;
            return start;
        }
    }
    return line.end;
}

// `spelling` is that of the `form`, as in `form.rs`, and has at least two bytes unless it is EPOCH.
INLINE bool find_stamp(StampReader& reader, u32 form, const u8* spelling, u32 spelling_len) {
    const Span line = reader.rest;
    const Span searched = form == CLOCK_ALONE ? line.until(min(line.end, line.start + 2)) : line;
    const bool starts_with_letter = form == SPELLED && is_one_of(__ldg(spelling + 1), 'b', 'L');
    const u32 third = form == SPELLED && !starts_with_letter ? __ldg(spelling + 2) : 0;
    const u32 sign = is_one_of(third, '-', '/', '.') ? third : 0;
    for (u32 place = line.start;;) {
        const u32 start = next_candidate(searched, place, starts_with_letter, sign);
        if (start == searched.end) return false;
        reader.rest = line.from(start);
        reader.stamp = {};
        if (form == EPOCH) {
            if (!is_one_of(line.at(start - 1), '.', '_', '-', '/') && reader.epoch()) return true;
        } else if (reader.spelled(spelling, spelling_len)) {
            if (form == SPELLED || reader.stamp.has_seconds) return true;
        }
    }
}
