#include "server/http/metrics.h"

#include "server/http/routes.h"

#include <math.h>

enum { STATUSES = 600 };

static const double BOUNDS[] = {0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, INFINITY};

/* There is one for each route, and a last one for requests without. */
struct lore_metrics {
    atomic_size_t by_status[STATUSES], by_time[LORE_COUNT(BOUNDS)], microseconds;
};

lore_metrics *lore_metrics_new(lore_scope *scope) {
    return lore_new(scope, lore_metrics, LORE_ROUTE_COUNT + 1);
}

void lore_metrics_count(lore_metrics *metrics, const lore_route *route, unsigned status,
                        double seconds) {
    lore_metrics *own = metrics + (route ? (size_t)(route - LORE_ROUTES) : LORE_ROUTE_COUNT);
    size_t bucket = 0;
    while (bucket + 1 < LORE_COUNT(BOUNDS) && seconds > BOUNDS[bucket])
        bucket++;
    own->by_status[status % STATUSES]++;
    own->by_time[bucket]++;
    own->microseconds += (size_t)(1e6 * seconds);
}

static const char *labels_of(lore_scope *scope, size_t route) {
    bool known = route < LORE_ROUTE_COUNT;
    return lore_format(scope, "method=\"%s\",route=\"%s\"", known ? LORE_ROUTES[route].method : "",
                       known ? LORE_ROUTES[route].path : "");
}

static void write_times(lore_scope *scope, const lore_metrics *own, const char *labels,
                        lore_buffer *out) {
    size_t count = 0;
    for (size_t b = 0; b < LORE_COUNT(BOUNDS); b++) {
        count += own->by_time[b];
        lore_buffer_printf(scope, out, "lore_request_seconds_bucket{%s,le=\"%s\"} %zu\n", labels,
                           isinf(BOUNDS[b]) ? "+Inf" : lore_format(scope, "%g", BOUNDS[b]), count);
    }
    lore_buffer_printf(scope, out,
                       "lore_request_seconds_sum{%s} %.6f\nlore_request_seconds_count{%s} %zu\n",
                       labels, (double)own->microseconds / 1e6, labels, count);
}

void lore_metrics_write(lore_scope *scope, const lore_metrics *metrics, lore_buffer *out) {
    lore_buffer_text(scope, out,
                     "# HELP lore_requests_total Requests that have ended.\n"
                     "# TYPE lore_requests_total counter\n");
    for (size_t r = 0; r <= LORE_ROUTE_COUNT; r++)
        for (size_t status = 0; status < STATUSES; status++)
            if (metrics[r].by_status[status])
                lore_buffer_printf(scope, out, "lore_requests_total{%s,status=\"%zu\"} %zu\n",
                                   labels_of(scope, r), status,
                                   (size_t)metrics[r].by_status[status]);
    lore_buffer_text(
        scope, out,
        "# HELP lore_request_seconds From a request's first line to its reply's last byte.\n"
        "# TYPE lore_request_seconds histogram\n");
    for (size_t r = 0; r <= LORE_ROUTE_COUNT; r++)
        if (metrics[r].microseconds)
            write_times(scope, &metrics[r], labels_of(scope, r), out);
}
