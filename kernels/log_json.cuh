// The members of the JSON object that starts at a line's first brace.
#pragma once
#include "log_text.cuh"

// The end of the string that `text` starts with, after its closing quote, or NONE.
INLINE u32 string_end(Span text) {
    const u32 quote = staged(text.start);
    for (u32 place = text.start + 1;; place += 2) {
        place = text.from(place).find(quote, '\\');
        if (place == text.end) return NONE;
        if (staged(place) == quote) return place + 1;
    }
}

// The value of a string that comes with its quotes.
INLINE Found unquoted(Span string) {
    return string.has('\\') ? Found{ESCAPED_STRING, string} : Found{PLAIN, string.inner()};
}

// The end of the object or array that `text` starts with, or NONE.
INLINE u32 nested_end(Span text) {
    u32 depth = 0;
    for (u32 place = text.start; place < text.end;) {
        const u32 byte = staged(place);
        place = byte == '"' ? string_end(text.from(place)) : place + 1;
        depth += is_one_of(byte, '{', '[') - is_one_of(byte, '}', ']');
        if (depth == 0) return place;
    }
    return NONE;
}

// The value that `text` starts with, as it is written. One that is cut short may hold further keys.
INLINE Found written_value(Span text) {
    if (is_one_of(text.first(), '"', '{', '[')) {
        const u32 end = text.first() == '"' ? string_end(text) : nested_end(text);
        return {end == NONE ? FOR_THE_HOST : PLAIN, text.until(end)};
    }
    const u32 end =
        text.skip([](u32 byte) { return byte > ' ' && !is_one_of(byte, ',', '}', ']'); });
    return {end == text.end ? FOR_THE_HOST : PLAIN, text.until(end)};
}

// The first place of a brace or a backslash outside all strings, or of a string that has one of
// those or starts with `initial`; or else `text.end`. It may also stop sooner. `text`
// starts outside all strings, and may start beyond its end.
//
// Before the first backslash no quote is escaped, so their number tells what is inside a string.
INLINE u32 next_of_interest(Span text, u32 initial) {
    u32 wanted = NONE << 8 * (text.start % 4), quotes = 0, all_quotes = 0;
    for (u32 index = text.start / 4; 4 * index < text.end; ++index, wanted = NONE) {
        const u32 word = staged_word(index), earlier_quotes = quotes;
        quotes = marks_of(word, '"') & wanted;
        const u32 after_quotes = __funnelshift_r(earlier_quotes, quotes, 24);
        const u32 initials = marks_of(word & 0x7F7F7F7F, initial & 0x7F) & after_quotes;
        if (const u32 stops = marks_of(word, '{', '}', '\\') & wanted | initials) {
            const u32 place = min(text.end, 4 * index + (__ffs(stops) - 1) / 8);
            const bool is_in_string = __popc(all_quotes ^ quotes & (stops - 1) & ~stops) % 2;
            return is_in_string && place < text.end ? text.until(place).after_last('"') - 1 : place;
        }
        all_quotes ^= quotes;
    }
    return text.end;
}

// As it is written. `path` is keys with single dots between them, of fewer than 64 bytes.
INLINE Found raw_member(Span line, const u8* path, u32 path_len) {
    // A bit for each place in the path from which an open object's keys are compared. The highest
    // is that of the innermost, which is `depth` braces deep at `place`.
    u64 entered = 1;
    u32 compared_from = 0, depth = 1;
    for (u32 place = line.find('{') + 1;;) {
        place = next_of_interest(line.from(place), __ldg(path + compared_from));
        if (place == line.end) return {ABSENT};
        const u32 sign = staged(place);
        if (sign == '\\') return {FOR_THE_HOST};
        if (sign != '"') {
            ++place;
            if (!is_one_of(sign, '{', '}')) continue;
            depth += sign == '{' ? 1 : -1;
            if (depth > 0) continue;
            entered ^= u64(1) << compared_from;
            if (entered == 0) return {ABSENT};
            compared_from = 63 - __clzll(entered);
            depth = 1;
            continue;
        }
        const Span key = {place + 1, line.from(place + 1).find('"', '\\')};
        const bool has_escapes = line.at(key.end) != '"';
        place = has_escapes ? string_end(line.from(place)) : key.end + 1;
        if (place == NONE) return {ABSENT};

        // Up to its first escape, if it has one.
        const u32 matched = compared_from + key.len();
        if (depth > 1 || matched > path_len || !key.is_start_of(path + compared_from)) continue;
        const Span after_key = line.from(place).trim_start();
        if (after_key.first() != ':') continue;
        if (has_escapes) return {FOR_THE_HOST};
        const Span value = after_key.from(after_key.start + 1).trim_start();
        if (matched == path_len) return written_value(value);
        if (__ldg(path + matched) == '.' && value.first() == '{') {
            compared_from = matched + 1;
            entered |= u64(1) << compared_from;
            place = value.start + 1;
        }
    }
}

// A string is decoded, `null` is empty, and anything else is as written.
INLINE Found json_member(Span line, const u8* path, u32 path_len) {
    const Found raw = raw_member(line, path, path_len);
    if (!raw.is_there()) return raw;
    if (raw.span.first() == '"') return unquoted(raw.span);
    return raw.span.is("null") ? Found{PLAIN} : raw;
}
