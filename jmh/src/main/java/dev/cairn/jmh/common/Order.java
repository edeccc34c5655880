package dev.cairn.jmh.common;

/** A whole row: a key of two fields and ten value fields, about 130 bytes when encoded. */
public record Order(
        int tenant,
        long id,
        long amount,
        String status,
        long created,
        long updated,
        int quantity,
        int region,
        double price,
        boolean gift,
        String customer,
        String note)
        implements Found {}
