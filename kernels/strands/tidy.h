/* What a Newton step leaves wrong is mostly a few kinks in slack threads, whose edges turned too
 * far to keep their lengths. Tidying those within their own spans saves an iteration of the whole
 * network. It is a projection onto the lengths, with the span's ends held and no change in tension.
 */
#pragma once

#include "strands/link.h"

/* Without any, a taut span would swing far sideways to find the length that it lacks. An error
 * spreads over about one over the root of this many edges. */
#define TIDY_GIVE 0.02f
#define TIDY_PASSES 6

/* The worst of a span's edges. Strains are measured in squared lengths, where they come out
 * doubled. */
typedef struct {
    Lanes most, least;
    Lanes error; /* stretch that the linear solve did not expect */
} Strains;

/* An edge over its rest length, and the strain that its tension should give it. */
typedef struct {
    Lanes3 heading;
    Lanes expected;
} Reach;

FUNC Strains no_strains(void)
{
    Strains none = {lanes_of(0), lanes_of(0), lanes_of(0)};
    return none;
}

FUNC Lanes note_strain(Strains *strains, Reach reach, Lanes inverse_rest)
{
    Lanes strain = lanes3_dot(reach.heading, reach.heading) - lanes_keep(inverse_rest, lanes_of(1));
    Lanes surprise = lanes_abs(strain - reach.expected);
    strains->most = lanes_max(strain, strains->most);
    strains->least = lanes_min(strain, strains->least);
    strains->error = lanes_max(lanes_min(lanes_abs(strain), surprise * 8.0f), strains->error);
    return strain;
}

FUNC Lanes excess_length(SpanRows span, const Reach *reaches, int edge)
{
    Reach reach = reaches[edge];
    return (lanes3_dot(reach.heading, reach.heading) - 1.0f - reach.expected) * 0.5f *
           edge_value(span, edge, EDGE_REST);
}

/* A tridiagonal solve for one pull along each edge. */
FUNC void find_tidying_moves(SpanRows span, const Reach *reaches, Lanes3 *moves)
{
    Lanes pulls[SPAN_MAX_EDGES], shares[SPAN_MAX_EDGES], eases[SPAN_MAX_EDGES];
    Lanes zero = lanes_of(0), ease = zero, bond = zero, share = zero, pull = zero;
    int last = span.edge_count - 1;
    for (int i = 0; i <= last; i++) {
        Lanes3 heading = reaches[i].heading;
        Lanes square = lanes3_dot(heading, heading);
        Lanes next_ease = i < last ? 1.0f / edge_value(span, i + 1, EDGE_MASS) : zero;
        Lanes inverse = 1.0f / ((ease + next_ease) * (square + TIDY_GIVE) - bond * share);
        pulls[i] = pull = (excess_length(span, reaches, i) + bond * pull) * inverse;
        bond = next_ease * lanes3_dot(heading, reaches[min_i(i + 1, last)].heading);
        shares[i] = share = bond * inverse;
        eases[i] = ease = next_ease;
    }
    Lanes3 after = lanes3_scale(reaches[last].heading, pull);
    moves[0] = lanes3(zero, zero, zero);
    moves[last + 1] = lanes3(zero, zero, zero);
    for (int i = last - 1; i >= 0; i--) {
        pull = pulls[i] + shares[i] * pull;
        Lanes3 before = lanes3_scale(reaches[i].heading, pull);
        moves[i + 1] = lanes3_scale(lanes3_sub(after, before), eases[i]);
        after = before;
    }
}

FUNC Reach moved_reach(Reach reach, Lanes3 from, Lanes3 to, Lanes inverse_rest)
{
    reach.heading = lanes3_add_scaled(reach.heading, lanes3_sub(to, from), inverse_rest);
    return reach;
}

FUNC void move_node(GLOBAL Lanes *node, Lanes3 move)
{
    row_store3(node, NODE_SHIFT, lanes3_add(row_load3(node, NODE_SHIFT), move));
}

/* Changes only the spans whose error is past `limit`, and that are the better for it. */
FUNC Strains tidy_once(SpanRows span, Lanes limit, Strains strains, Reach *reaches)
{
    Lanes3 moves[SPAN_MAX_EDGES + 1];
    find_tidying_moves(span, reaches, moves);
    Strains tidied = no_strains();
    Lanes total = lanes_of(0);
    for (int i = 0; i < span.edge_count; i++) {
        Lanes inverse_rest = edge_value(span, i, EDGE_INVERSE_REST);
        total += note_strain(&tidied, moved_reach(reaches[i], moves[i], moves[i + 1], inverse_rest),
                             inverse_rest);
    }
    Lanes gain = lanes_keep(strains.error - limit, strains.error - tidied.error + total * 0.0f);
    for (int i = 0; i < span.edge_count; i++) {
        moves[i + 1] = lanes3_keep(gain, moves[i + 1]);
        reaches[i] =
            moved_reach(reaches[i], moves[i], moves[i + 1], edge_value(span, i, EDGE_INVERSE_REST));
        move_node(node_row(span, i), moves[i]);
    }
    Strains kept = {lanes_if_less(lanes_of(0), gain, tidied.most, strains.most),
                    lanes_if_less(lanes_of(0), gain, tidied.least, strains.least),
                    lanes_if_less(lanes_of(0), gain, tidied.error, strains.error)};
    return kept;
}

/* Above 0 for a span that touches nothing, and has more slack than length to take in. In a taut one
 * the tension is at fault, and tidying would keep it shaking. */
FUNC Lanes tidying_room(SpanRows span, const SpanStep *step, const Reach *reaches)
{
    Lanes length = lanes_of(0), excess = length, loads = length;
    for (int i = 0; i < span.edge_count; i++) {
        length += edge_value(span, i, EDGE_REST);
        excess += excess_length(span, reaches, i);
        if (step->has_contact)
            loads += row_load(span.loaded, i);
    }
    Lanes3 chord =
        lanes3_sub(row_position(node_row(span, span.edge_count)), row_position(span.nodes));
    Lanes leeway = lanes_if_less(lanes_of(0), edge_value(span, 0, EDGE_PRESTRAIN), lanes_of(0),
                                 lanes_of(step->tidy_leeway));
    Lanes slack = length * (1.0f + leeway) - lanes_sqrt(lanes3_dot(chord, chord));
    return lanes_keep(1.0f - loads, slack - excess);
}

FUNC Strains tidy_span(SpanRows span, const SpanStep *step, Lanes is_busy, Strains strains,
                       Reach *reaches)
{
    Lanes last = lanes_of(NEVER_PAST);
    Lanes limit = lanes_choose(is_busy, lanes_of(2 * step->tidy_error), last);
    if (span.edge_count < 2 || !any_lane_less(limit, strains.error))
        return strains;
    limit = lanes_if_less(lanes_of(0), tidying_room(span, step, reaches), limit, last);
    for (int pass = 0; pass < TIDY_PASSES; pass++) {
        if (!any_lane_less(limit, lanes_keep(last - strains.error, strains.error)))
            break;
        last = strains.error;
        strains = tidy_once(span, limit, strains, reaches);
    }
    return strains;
}
