/** The store on S3, which {@code s3://bucket/prefix} addresses open. */
@NullMarked
package dev.cairn.s3.internal;

import org.jspecify.annotations.NullMarked;
