/** Named objects in a directory or elsewhere, and the checks that go round every read and write of them. */
@NullMarked
package dev.cairn.snapshot.internal.objects;

import org.jspecify.annotations.NullMarked;
