/** What stands behind the API's own values. No API. */
@NullMarked
package dev.cairn.table.internal;

import org.jspecify.annotations.NullMarked;
