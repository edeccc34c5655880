package dev.cairn.cli.files;

import dev.cairn.codec.Type;
import dev.cairn.codec.internal.Limits;

/** What the cells of a column have in common as numbers, under one decimal mark. */
final class NumberProfile {
    private long count;
    private int wholeDigits;
    private int scale;
    private boolean marked;
    private boolean bareExponent;
    private boolean signedExponent;
    private boolean codeLike;
    private boolean nonFinite;
    private boolean fitsLong = true;
    private boolean fitsDouble = true;

    void add(Numeral numeral) {
        count++;
        wholeDigits = Math.max(wholeDigits, numeral.wholeDigits());
        scale = Math.max(scale, numeral.scale());
        marked |= numeral.marked();
        bareExponent |= numeral.exponent() == Numeral.Exponent.BARE;
        signedExponent |= numeral.exponent() == Numeral.Exponent.SIGNED;
        codeLike |= numeral.codeLike();
        fitsLong = fitsLong && numeral.fitsLong();
        fitsDouble = fitsDouble && numeral.fitsDouble();
    }

    void addNonFinite() {
        count++;
        nonFinite = true;
    }

    long count() {
        return count;
    }

    boolean marked() {
        return marked;
    }

    /** The roomiest type that loses nothing, which may be string. */
    Type type() {
        if (codeLike || (bareExponent && !marked && !signedExponent) || wholeDigits + scale == 0) {
            return Type.STRING;
        }
        int room = Limits.DECIMAL_DIGITS - wholeDigits - scale;
        if (!marked && !signedExponent && !nonFinite) {
            return fitsLong ? Type.INT64 : Type.STRING;
        }
        if (nonFinite || room < 0) {
            return fitsDouble ? Type.FLOAT64 : Type.STRING;
        }
        int wanted = scale <= 4 ? Cells.ROOMY_SCALE : Math.max(20, scale + 4);
        return Type.decimal(Limits.DECIMAL_DIGITS, Math.min(wanted, scale + room / 2));
    }
}
