#include "base/report.h"
#include "base/text.h"
#include "lib/random.h"
#include "support/expect.h"

#include <iconv.h>
#include <string.h>

Test(text, utf8_agrees_with_iconv)
{
    static const unsigned char edges[] = {'a',  0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0,
                                          0xc2, 0xdf, 0xe0, 0xe1, 0xed, 0xf0, 0xf4, 0xf5, 0xff};
    iconv_t converter = iconv_open("UTF-16LE", "UTF-8");
    for (uint32_t i = 0; i < 50000; i++) {
        char text[5], wide[32], *from = text, *to = wide;
        size_t left = sizeof text, room = sizeof wide;
        for (uint32_t k = 0; k < sizeof text; k++)
            text[k] = (char)edges[random_below(i, k, sizeof edges)];
        iconv(converter, &from, &left, &to, &room);
        cr_assert_eq(text_valid_prefix(text, sizeof text), sizeof text - left);
    }
    iconv_close(converter);
}

Test(text, names)
{
    const char *refused[] = {"", "a/b", "a@b", "a\nb", "\x7f", "\xc2\x85", "caf\xe9"};
    Error error;
    for (int i = 0; i < COUNT_OF(refused); i++)
        cr_expect_not(text_check_name(refused[i], &error), "%d", i);
    cr_expect(text_check_name("蜘蛛の巣 \"left\" <b>~", &error));
}

Test(text, the_nearest_word_is_suggested)
{
    const char *const known[] = {"gravity", "inner_length", "wind", "wire", NULL};
    const char *const cases[][2] = {{"gravty", "\"gravity\"?"},
                                    {"wnid", "\"wind\"?"},
                                    {"WIRE", "\"wire\"?"},
                                    {"length", "\"inner_length\"?"},
                                    {"banana", "Known: gravity, inner_length, wind, wire"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Error error;
        int position = 0;
        cr_assert_not(text_choose(cases[i][0], known, "key", &position, &error));
        cr_expect(strstr(error.message, cases[i][1]), "%s", error.message);
    }
}

Test(error, pointers_are_escaped_and_messages_stay_valid)
{
    Error error;
    error_set(&error, ERROR_INVALID, "caf%s", "\xe9");
    error_within_index(&error, 3);
    error_within(&error, "a/b~c");
    cr_expect_str_eq(error.pointer, "/a~1b~0c/3");
    cr_expect_str_eq(error.message, "caf?");
    for (int i = 0; i < 400; i++) {
        error_prefix(&error, "é€");
        error_within(&error, "é€");
        cr_assert_eq(text_valid_prefix(error.message, strlen(error.message)),
                     strlen(error.message));
        cr_assert_eq(text_valid_prefix(error.pointer, strlen(error.pointer)),
                     strlen(error.pointer));
    }
}

Test(report, keeps_the_worst_value_and_its_first_frame)
{
    Report *report = report_new(lasting_arena());
    const double values[] = {1, 5, 2, 5};
    for (int i = 0; i < COUNT_OF(values); i++)
        report_worst(report, "gap", values[i], 10 + i);
    cr_expect_eq(report_find(report, "gap")->number, 5);
    cr_expect_eq(report_find(report, "gap_frame")->number, 11);
    for (int i = 0; i < 130; i++)
        report_warn(report, "number %d", i);
    cr_expect_eq(report_find(report, "warnings")->count, 100);
    cr_expect_eq(report_find(report, "more_warnings")->number, 30);
}
