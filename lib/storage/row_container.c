/* Allocates a container's pages, and records its runs. */
#include "storage/row_container.h"

#include "base/memory.h"

/* Pages grow, so that few rows take little memory and many get huge pages. */
enum { FIRST_PAGE_SIZE = 4 << 10, MAX_PAGE_SIZE = 8 << 20 };

struct RowPage {
    RowPage *older;
    uint64_t words[];
};

void row_container_clear(RowContainer *container) {
    while (container->pages) {
        RowPage *page = container->pages;
        container->pages = page->older;
        memory_release(&container->cx->allocator, page);
    }
    container->next = container->end = container->open_run.rows = nullptr;
    container->runs.count = 0;
}

static void free_pages(void *container) {
    row_container_clear(container);
}

void row_container_init(RowContainer *container, Context *cx, int word_count) {
    *container = (RowContainer){.cx = cx, .word_count = word_count, .page_size = FIRST_PAGE_SIZE};
    context_defer(cx, free_pages, container);
}

static void close_run(RowContainer *container) {
    RowRun *run = &container->open_run;
    run->count = (container->next - run->rows) / container->word_count;
    if (run->count)
        LIST_ADD(container->cx, &container->runs, *run);
    run->rows = container->next;
}

void row_container_add_page(RowContainer *container, int64_t row_count) {
    close_run(container);
    int64_t word_count = max64(container->page_size / 8, row_count * container->word_count);
    RowPage *page = memory_resize(&container->cx->allocator, nullptr,
                                  sizeof *page + (size_t)(8 * word_count + PADDING));
    if (!page)
        context_out_of_memory(container->cx);
    page->older = container->pages;
    container->pages = page;
    container->next = container->open_run.rows = page->words;
    container->end = page->words + word_count;
    container->page_size =
        min64(2 * container->page_size, min64(MAX_PAGE_SIZE, container->cx->max_growth));
}

void row_container_set_morsel(RowContainer *container, int64_t morsel_index) {
    if (morsel_index == container->open_run.morsel_index)
        return;
    close_run(container);
    container->open_run.morsel_index = morsel_index;
}

RowRunList row_container_get_runs(RowContainer *container) {
    close_run(container);
    return container->runs;
}
